import { get, segment } from "../lib/api.js";
import { sign } from "../lib/decimal.js";
import { h } from "../lib/dom.js";
import { formatMoney, formatNumber } from "../lib/format.js";
import { t } from "../lib/language.js";
import { shared } from "../lib/live.js";
import { hrefTo, hrefWith } from "../lib/route.js";
import { dateRange, formatTime } from "../lib/time.js";
import { createChart } from "../ui/chart.js";
import { cursorPager, field, inlineFilter, input, linkButton } from "../ui/controls.js";
import { card, pageHeader } from "../ui/layout.js";
import { region } from "../ui/region.js";
import { emptyState } from "../ui/states.js";
import { table } from "../ui/table.js";
import { clipped, movement, partyLink, time } from "../ui/values.js";

/** @import { Query } from "../lib/query.js" */
/** @import { View } from "../lib/route.js" */
/** @import { Balance, Entry, Page } from "../lib/types.js" */
/** @typedef {ReturnType<typeof openLedger>} Ledger */

const LIVE_EVERY = 5000;
const CHART_EVERY = 30_000;
const CHART_STEPS = 30;
const PAGE_SIZE = 25;
const DAY = 86_400_000;

/**
 * An account's ledger in the view's dates and symbol, which by default is its latest entry's.
 * @param {View} view
 */
function openLedger({ name: party, params, signal }) {
  /** @type {<T>(part: string, query: Query) => Promise<Page<T>>} */
  const read = async (part, query) => get(`/v1/accounts/${segment(party)}/${part}`, query, signal);
  /** @type {(query: Query) => Promise<Page<Entry>>} */
  const allEntries = (query) => read("entries", query);
  const symbol = shared(
    async () => params.get("symbol") || (await allEntries({ limit: 1 })).data[0]?.symbol,
  );
  return {
    symbol,
    /** @type {(at?: string) => Promise<Page<Balance>>} */
    balances: (at) => read("balances", { at }),
    /** @param {Query} query */
    entries: async (query) =>
      allEntries({ symbol: await symbol(), ...dateRange(params), ...query }),
  };
}

/**
 * @param {View} view
 * @param {Ledger} ledger
 */
function balances(view, ledger) {
  return region(view.signal, {
    name: "balances",
    every: LIVE_EVERY,
    lines: 2,
    load: () => Promise.all([ledger.symbol(), ledger.balances()]),
    render([chosen, { data }]) {
      const links = data.map(({ symbol, balance, held = "0", available = balance }) =>
        h(
          "a",
          { href: hrefWith(view, { symbol }), "aria-current": symbol === chosen && "true" },
          clipped(symbol),
          " ",
          h("strong", {}, formatNumber(balance)),
          sign(held) !== 0 &&
            h("small", {}, t.heldAndAvailable(formatNumber(held), formatNumber(available))),
        ),
      );
      return data.length > 0 && h("nav", { class: "balances", "aria-label": t.balances }, links);
    },
  });
}

/**
 * The balance at even steps from before the first entry to after the last. That costs the same
 * whether there are three entries or millions.
 * @param {Ledger} ledger
 */
async function sampleBalances(ledger) {
  const ends = await Promise.all(
    ["asc", "desc"].map((order) => ledger.entries({ order, limit: 1 })),
  );
  const [first, last] = ends.map((page) => page.data[0]);
  if (!first || !last) return null;
  const end = Date.parse(last.at) + 1;
  const start = Math.max(Math.min(Date.parse(first.at), end - 60_000 * CHART_STEPS), 0);
  const samples = Array.from({ length: CHART_STEPS + 1 }, async (_, step) => {
    const at = start + Math.round(((end - start) * step) / CHART_STEPS);
    const { data } = await ledger.balances(new Date(at).toISOString());
    return { at, balance: data.find(({ symbol }) => symbol === last.symbol)?.balance ?? "0" };
  });
  return { symbol: last.symbol, days: (end - start) / DAY, samples: await Promise.all(samples) };
}

/**
 * @param {AbortSignal} signal
 * @param {Ledger} ledger
 */
function balanceChart(signal, ledger) {
  const draw = createChart("steps", signal);
  return region(signal, {
    name: "balance-chart",
    every: CHART_EVERY,
    lines: 6,
    load: () => sampleBalances(ledger),
    render(history) {
      if (!history) return emptyState(t.nothingToDraw);
      const { symbol, days, samples } = history;
      const axis = days > 300 ? "date" : days > 7 ? "day" : "dayAndMinute";
      return draw(
        samples.map(({ at, balance }) => ({
          label: formatTime(at, axis),
          title: formatTime(at, "full"),
          value: balance,
          text: formatMoney(balance, symbol),
        })),
      );
    },
  });
}

/**
 * @param {View} view
 * @param {Ledger} ledger
 */
function statement(view, ledger) {
  const opens = (/** @type {Entry} */ entry) => hrefTo("orders", entry.order_id);
  return region(view.signal, {
    name: "statement",
    every: LIVE_EVERY,
    lines: 8,
    load: () => ledger.entries({ limit: PAGE_SIZE, cursor: view.params.get("cursor") }),
    render({ data, next_cursor }) {
      if (!data.length) return emptyState(t.noEntries, t.noEntriesAdvice);
      const entries = table(
        data,
        [
          { title: t.order, cell: (entry) => clipped(entry.order_id, opens(entry)) },
          { title: t.time, cell: (entry) => time(entry.at), style: "muted" },
          { title: t.counterparty, cell: (entry) => partyLink(entry.counterparty) },
          { title: t.amount, cell: (entry) => movement(entry.amount), style: "number" },
          { title: t.balance, cell: (entry) => formatNumber(entry.balance), style: "number" },
        ],
        { opens, style: "statement" },
      );
      return [entries, cursorPager(view, next_cursor)];
    },
  });
}

/** @param {View} view */
export function accountPage(view) {
  const { name: party, params } = view;
  const actions = linkButton(t.viewOrders, hrefTo("orders", "", { party }));
  const ledger = openLedger(view);
  const dates = inlineFilter(view, [
    field(t.filters.from, input("from", params.get("from"), { type: "date" })),
    field(t.filters.to, input("to", params.get("to"), { type: "date" })),
  ]);
  return [
    pageHeader({ title: party, parent: "accounts", actions }),
    balances(view, ledger),
    card(t.balance, balanceChart(view.signal, ledger), dates),
    card(t.statement, statement(view, ledger)),
  ];
}
