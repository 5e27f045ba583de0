import { get, segment } from "../lib/api.js";
import { sum } from "../lib/decimal.js";
import { formatNumber } from "../lib/format.js";
import { t } from "../lib/language.js";
import { hrefWith } from "../lib/route.js";
import { formatTime, zone } from "../lib/time.js";
import { createChart } from "../ui/chart.js";
import { field, inlineFilter, input, segmented } from "../ui/controls.js";
import { card, columns, figures, pageHeader, plainCard, stack } from "../ui/layout.js";
import { region } from "../ui/region.js";
import { emptyState } from "../ui/states.js";
import { table } from "../ui/table.js";
import { clipped } from "../ui/values.js";

/** @import { Query } from "../lib/query.js" */
/** @import { View } from "../lib/route.js" */
/** @import { TimeStyle } from "../lib/time.js" */
/** @import { Page, TopMember } from "../lib/types.js" */

const LIVE_EVERY = 2000;
const RANKINGS_EVERY = 10_000;
const TOP_ROWS = 10;

/** @type {Record<keyof typeof t.steps, TimeStyle>} */
const AXES = {
  "1s": "second",
  "5s": "second",
  "1m": "minute",
  "5m": "minute",
  "1h": "dayAndMinute",
  "5h": "dayAndMinute",
  "1d": "day",
};
const STEPS = /** @type {(keyof typeof AXES)[]} */ (Object.keys(AXES));

/**
 * @param {View} view
 * @param {Page<TopMember>} top
 */
function topMembers(view, { data }) {
  if (!data.length) return emptyState(t.noMembers);
  const opens = (/** @type {TopMember} */ row) => hrefWith(view, { member: row.member });
  return table(
    data,
    [
      { title: t.rank, cell: (row) => formatNumber(row.rank), style: "narrow muted" },
      { title: t.member, cell: (row) => clipped(row.member, opens(row)), style: "fills" },
      { title: t.value, cell: (row) => formatNumber(row.value), style: "number" },
    ],
    { opens },
  );
}

/** @param {View} view */
export function counterPage(view) {
  const { name, params, signal } = view;
  const step = STEPS.find((each) => each === params.get("step")) ?? "1m";
  const member = params.get("member");

  /** @type {<T>(part: string, query: Query) => Promise<T>} */
  const read = async (part, query) => get(`/v1/counters/${segment(name)}${part}`, query, signal);
  /** @type {() => Promise<{total: number}>} */
  const readTotal = () => read("", { member });
  /** @type {() => Promise<Page<{start: string, value: number}>>} */
  const readSeries = () => read("/series", { member, step, tz: zone() });
  /** @type {(from?: string) => Promise<Page<TopMember>>} */
  const readTop = (from) => read("/top", { from, limit: TOP_ROWS });

  const draw = createChart("bars", signal);
  const series = region(signal, {
    name: "series",
    every: LIVE_EVERY,
    lines: 9,
    load: () => Promise.all([readTotal(), readSeries()]),
    render([{ total }, { data }]) {
      const points = data.map(({ start, value }) => ({
        label: formatTime(start, AXES[step]),
        title: formatTime(start, step === "1d" ? "date" : "full"),
        value,
        text: formatNumber(value),
      }));
      const totals = figures([
        [t.allTimeTotal, formatNumber(total)],
        [t.inThisChart, formatNumber(sum(data.map(({ value }) => String(value))))],
      ]);
      return stack(plainCard(totals), card(member ?? t.allMembers, draw(points)));
    },
  });

  /** @type {(name: string, load: () => Promise<Page<TopMember>>) => HTMLElement} */
  const ranking = (name, load) =>
    region(signal, { name, every: RANKINGS_EVERY, load, render: (top) => topMembers(view, top) });
  const recent = ranking("recent", async () => readTop((await readSeries()).data[0]?.start));
  const allTime = ranking("all-time", () => readTop());

  const choices = STEPS.map((value) => ({ value, label: t.steps[value] }));
  const actions = segmented(view, { param: "step", label: t.step, choices, chosen: step });
  return [
    pageHeader({ title: name, parent: "counters", actions }),
    inlineFilter(view, field(t.member, input("member", member, { placeholder: t.allMembers }))),
    series,
    columns(card(t.topInThisChart, recent), card(t.topOfAllTime, allTime)),
  ];
}
