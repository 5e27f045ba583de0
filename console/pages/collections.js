// The lists of counters and of boards, which differ only in their words.

import { get, nullOn, segment } from "../lib/api.js";
import { formatNumber } from "../lib/format.js";
import { t } from "../lib/language.js";
import { hrefTo } from "../lib/route.js";
import { cursorPager } from "../ui/controls.js";
import { pageHeader, plainCard } from "../ui/layout.js";
import { region } from "../ui/region.js";
import { emptyState } from "../ui/states.js";
import { table } from "../ui/table.js";
import { clipped } from "../ui/values.js";

/** @import { View } from "../lib/route.js" */
/** @import { Page } from "../lib/types.js" */

const LIVE_EVERY = 5000;

/**
 * @param {View} view
 * @param {"counters" | "boards"} section
 * @param {{total: string, empty: string, advice: string}} words
 */
function collectionPage(view, section, words) {
  const { signal, params } = view;

  /** @type {(name: string) => Promise<{total: number}>} */
  const sizeOf = async (name) =>
    get(`/v1/${section}/${segment(name)}`, section === "boards" ? { limit: 1 } : {}, signal);

  const content = region(signal, {
    name: section,
    every: LIVE_EVERY,
    async load() {
      /** @type {Page<string>} */
      const page = await get(`/v1/${section}`, { cursor: params.get("cursor") }, signal);
      const rows = page.data.map(async (name) => {
        const size = await sizeOf(name).catch(nullOn("unaddressable"));
        return { name, total: size?.total };
      });
      return { rows: await Promise.all(rows), cursor: page.next_cursor };
    },
    render({ rows, cursor }) {
      if (!rows.length) return emptyState(words.empty, words.advice);
      const opens = (/** @type {{name: string}} */ row) => hrefTo(section, row.name);
      const names = table(
        rows,
        [
          { title: t.name, cell: (row) => clipped(row.name, opens(row)), style: "fills" },
          { title: words.total, cell: (row) => formatNumber(row.total ?? "—"), style: "number" },
        ],
        { opens },
      );
      return [names, cursorPager(view, cursor)];
    },
  });
  return [pageHeader({ title: t.sections[section] }), plainCard(content)];
}

/** @param {View} view */
export function countersPage(view) {
  const words = { total: t.allTimeTotal, empty: t.noCounters, advice: t.noCountersAdvice };
  return collectionPage(view, "counters", words);
}

/** @param {View} view */
export function boardsPage(view) {
  const words = { total: t.members, empty: t.noBoards, advice: t.noBoardsAdvice };
  return collectionPage(view, "boards", words);
}
