import { get, nullOn, segment } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { formatNumber } from "../lib/format.js";
import { t } from "../lib/language.js";
import { shared } from "../lib/live.js";
import { hrefWith, pageNumberIn } from "../lib/route.js";
import { field, inlineFilter, input, numberedPager } from "../ui/controls.js";
import { pageHeader, plainCard } from "../ui/layout.js";
import { region } from "../ui/region.js";
import { emptyState } from "../ui/states.js";
import { table } from "../ui/table.js";
import { clipped } from "../ui/values.js";

/** @import { Query } from "../lib/query.js" */
/** @import { View } from "../lib/route.js" */
/** @import { Member, Page } from "../lib/types.js" */
/** @import { Column } from "../ui/table.js" */
/** @typedef {{by: string | null, order: string}} Sorting without `by`, it is by name */

const LIVE_EVERY = 3000;
const PAGE_SIZE = 25;

/**
 * A field may be called "constructor".
 * @param {Member} member
 * @param {string} name
 */
function valueOf({ fields }, name) {
  return Object.hasOwn(fields, name) ? fields[name] : undefined;
}

/**
 * @param {View} view
 * @param {Member[]} members
 * @param {Sorting} sorting
 */
function memberTable(view, members, sorting) {
  /** @type {(label: string, by: string | null) => Pick<Column<Member>, "title" | "sorted">} */
  const sortable = (label, by) => {
    const isSorted = by === sorting.by;
    const isAscending = sorting.order === "asc";
    const order = (isSorted ? isAscending : by) ? "desc" : "asc";
    return {
      title: h("a", { href: hrefWith(view, { by, order }), "data-key": `by:${by ?? ""}` }, label),
      sorted: isSorted && (isAscending ? "ascending" : "descending"),
    };
  };

  const names = [...new Set(members.flatMap(({ fields }) => Object.keys(fields)))].sort();
  // On a phone only the first field is in sight.
  if (matchMedia("(width < 760px)").matches)
    names.sort((one, other) => Number(other === sorting.by) - Number(one === sorting.by));
  const fieldColumns = names.map((name) => ({
    ...sortable(name, name),
    style: members.some((member) => typeof valueOf(member, name) === "string") ? "" : "number",
    cell(/** @type {Member} */ member) {
      const value = valueOf(member, name) ?? "—";
      return typeof value === "number" ? formatNumber(value) : clipped(value);
    },
  }));
  return table(members, [
    { title: t.rank, cell: (row) => formatNumber(row.rank), style: "narrow muted" },
    { ...sortable(t.member, null), cell: (row) => clipped(row.member) },
    ...fieldColumns,
  ]);
}

/** @param {View} view */
export function boardPage(view) {
  const { name, params, signal } = view;
  const wanted = params.get("member");
  const number = pageNumberIn(params);
  const offset = (number - 1) * PAGE_SIZE;

  /** @type {(query: Query) => Promise<Page<Member>>} */
  const readPage = (query) => get(`/v1/boards/${segment(name)}`, query, signal);
  /** @type {(member: string, query: Query) => Promise<Member>} */
  const readMember = (member, query) =>
    get(`/v1/boards/${segment(name)}/members/${segment(member)}`, query, signal);

  // Until the user chooses, a board is ranked by its first field that holds a number.
  const chooseSorting = shared(async () => {
    let by = params.get("by");
    if (!by && !params.has("order")) {
      const fields = Object.entries((await readPage({ limit: 1 })).data[0]?.fields ?? {});
      by = fields.find(([, value]) => typeof value === "number")?.[0] ?? null;
    }
    return { by, order: params.get("order") ?? (by ? "desc" : "asc") };
  });

  const content = region(signal, {
    name: "members",
    every: LIVE_EVERY,
    lines: 10,
    async load() {
      const sorting = await chooseSorting();
      if (!wanted)
        return { sorting, ...(await readPage({ ...sorting, offset, limit: PAGE_SIZE })) };
      const member = await readMember(wanted, sorting).catch(nullOn("not_found"));
      return { sorting, data: member ? [member] : [], total: undefined };
    },
    render({ sorting, data, total }) {
      if (!data.length) return emptyState(wanted ? t.noMatch(wanted) : t.noMembers);
      const last = offset + data.length;
      const range = `${formatNumber(offset + 1)}–${formatNumber(last)}`;
      return [
        memberTable(view, data, sorting),
        total !== undefined && numberedPager(view, t.rangeOf(range, total), number, last < total),
      ];
    },
  });

  const finder = field(t.member, input("member", wanted, { placeholder: t.allMembers }));
  return [
    pageHeader({ title: name, parent: "boards", actions: inlineFilter(view, finder, t.find) }),
    plainCard(content),
  ];
}
