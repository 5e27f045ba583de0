// Who and what leads in one symbol over a span of time, with the controls that choose both.

import { report, retainedPart, search } from "../lib/back-office.js";
import { h } from "../lib/dom.js";
import { formatNumber } from "../lib/format.js";
import { t } from "../lib/language.js";
import { shared } from "../lib/live.js";
import { rangeOf, SPAN_NAMES, spanNameIn, SPANS } from "../lib/periods.js";
import { hrefTo, hrefWith, navigate } from "../lib/route.js";
import { segmented, select } from "./controls.js";
import { card } from "./layout.js";
import { region } from "./region.js";
import { emptyState } from "./states.js";
import { table } from "./table.js";
import { clipped, money } from "./values.js";

/** @import { Query } from "../lib/query.js" */
/** @import { View } from "../lib/route.js" */
/** @typedef {ReturnType<typeof createScope>} Scope */

const MOST_SYMBOLS = 200;
const RANKINGS_EVERY = 5000;

/**
 * The symbol and the span that a page's reports share. The default symbol is the busiest.
 * @param {View} view
 */
export function createScope(view) {
  const spanName = spanNameIn(view.params);
  const span = SPANS[spanName];
  const symbols = shared(async () => {
    const rows = await report({ sort: "count", limit: MOST_SYMBOLS }, view.signal);
    return rows.length ? rows.map((row) => row.symbol) : null;
  });
  const symbol = async () => view.params.get("symbol") || (await symbols())?.[0];

  const picker = region(view.signal, {
    name: "symbols",
    lines: 0,
    every: 3000,
    // The reports below show a failure.
    load: () => Promise.all([symbol(), symbols()]).catch(() => null),
    render(loaded) {
      const [chosen, known] = loaded ?? [];
      if (!chosen) return null;
      const names = [...new Set([...(known ?? []), chosen])];
      const choices = names.map((name) => ({ value: name, label: name }));
      return select({ name: "symbol", "aria-label": t.symbol }, choices, chosen, (value) =>
        navigate(hrefWith(view, { symbol: value })),
      );
    },
  });
  const choices = SPAN_NAMES.map((value) => ({ value, label: t.spans[value] }));

  return {
    span,
    controls: [
      picker,
      segmented(view, { param: "span", label: t.span, choices, chosen: spanName }),
    ],
    filter: async () => ({ symbol: await symbol(), ...retainedPart(rangeOf(span)) }),
  };
}

/**
 * @param {AbortSignal} signal
 * @param {Scope} scope
 * @param {"buyer" | "seller"} side
 * @param {number} limit
 */
export function topParties(signal, scope, side, limit) {
  const content = region(signal, {
    name: `top-${side}s`,
    every: RANKINGS_EVERY,
    load: async () =>
      report({ ...(await scope.filter()), group_by: side, sort: "settled", limit }, signal),
    render(rows) {
      if (!rows.length) return emptyState(t.nothingInSpan);
      /** @type {(row: (typeof rows)[number]) => string} */
      const opens = (row) => hrefTo("accounts", row[side], { symbol: row.symbol });
      return table(
        rows,
        [
          { title: t[side], cell: (row) => clipped(row[side] ?? "", opens(row)), style: "fills" },
          { title: t.orders, cell: (row) => formatNumber(row.count), style: "number muted" },
          { title: t.settled, cell: (row) => money(row.settled, row.symbol), style: "number" },
        ],
        { opens },
      );
    },
  });
  return card(side === "seller" ? t.topSellers : t.topBuyers, content);
}

/**
 * @param {AbortSignal} signal
 * @param {Scope} scope
 * @param {number} limit
 */
export function topProducts(signal, scope, limit) {
  /** @type {Map<string, string | undefined>} */
  const names = new Map();

  /** @type {(sku: string, filter: Query) => Promise<string | undefined>} */
  const nameOf = async (sku, filter) => {
    if (sku && !names.has(sku)) {
      const { data } = await search({ ...filter, sku, limit: 1 }, signal);
      names.set(sku, data[0]?.items.find((item) => item.sku === sku)?.name);
    }
    return names.get(sku);
  };

  const content = region(signal, {
    name: "top-products",
    every: RANKINGS_EVERY,
    async load() {
      const filter = await scope.filter();
      const rows = await report({ ...filter, group_by: "sku", sort: "amount", limit }, signal);
      return Promise.all(
        rows.map(async (row) => ({ ...row, name: await nameOf(row.sku ?? "", filter) })),
      );
    },
    render(rows) {
      if (!rows.length) return emptyState(t.nothingInSpan);
      /** @type {(row: (typeof rows)[number]) => string} */
      const opens = (row) => hrefTo("orders", "", { sku: row.sku, symbol: row.symbol });
      return table(
        rows,
        [
          {
            title: t.product,
            cell: (row) =>
              row.sku ? clipped(row.name ?? row.sku, opens(row)) : h("span", {}, t.noSku),
            style: "fills",
          },
          {
            title: t.quantity,
            cell: (row) => formatNumber(row.quantity ?? ""),
            style: "number muted",
          },
          { title: t.amount, cell: (row) => money(row.amount, row.symbol), style: "number" },
        ],
        { opens },
      );
    },
  });
  return card(t.topProducts, content);
}
