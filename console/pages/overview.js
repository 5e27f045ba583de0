import { report, search } from "../lib/back-office.js";
import { average, sum } from "../lib/decimal.js";
import { h } from "../lib/dom.js";
import { formatMoney, formatNumber } from "../lib/format.js";
import { t } from "../lib/language.js";
import { spreadOverPeriods } from "../lib/periods.js";
import { hrefTo, hrefWith } from "../lib/route.js";
import { backOffice } from "../lib/server.js";
import { formatTime } from "../lib/time.js";
import { createChart } from "../ui/chart.js";
import { linkButton } from "../ui/controls.js";
import { card, columns, figures, pageHeader, plainCard, stack } from "../ui/layout.js";
import { orderTable } from "../ui/order-table.js";
import { createScope, topParties, topProducts } from "../ui/rankings.js";
import { region } from "../ui/region.js";
import { backOfficeOff, emptyState, retentionNotice } from "../ui/states.js";
import { money } from "../ui/values.js";

/** @import { View } from "../lib/route.js" */
/** @import { ReportRow } from "../lib/types.js" */
/** @import { Scope } from "../ui/rankings.js" */

const LIVE_EVERY = 2000;
const TOP_ROWS = 5;
const LATEST_ROWS = 8;

/** @param {ReportRow[]} rows all of one symbol */
function totalOf(rows) {
  return {
    count: rows.reduce((count, row) => count + row.count, 0),
    amount: sum(rows.map((row) => row.amount)),
    settled: sum(rows.map((row) => row.settled)),
  };
}

/**
 * @param {ReportRow[]} rows
 * @param {string} symbol
 */
function headline(rows, symbol) {
  const { count, amount, settled } = totalOf(rows);
  return figures([
    [t.revenue, money(settled, symbol)],
    [t.orders, formatNumber(count)],
    [t.orderValue, money(amount, symbol)],
    [t.averageOrder, money(average(amount, count), symbol)],
  ]);
}

/**
 * @param {View} view
 * @param {Scope} scope
 */
function trends(view, { span, filter }) {
  const drawRevenue = createChart("line", view.signal);
  const drawOrders = createChart("bars", view.signal);
  return region(view.signal, {
    name: "trends",
    every: LIVE_EVERY,
    lines: 10,
    async load() {
      const query = await filter();
      return { query, rows: await report({ ...query, group_by: span.step }, view.signal) };
    },
    render({ query: { symbol, ...range }, rows }) {
      if (!symbol) return plainCard(emptyState(t.noOrdersYet, t.noOrdersYetAdvice));
      if (!rows.length) {
        const widen = Boolean(span.count) && linkButton(t.showAll, hrefWith(view, { span: "all" }));
        return plainCard(emptyState(t.noOrdersInSpan(symbol), "", widen));
      }
      const periods = spreadOverPeriods(span.step, range, rows).map((period) => ({
        label: formatTime(period.start, span.axis),
        title: formatTime(period.start, span.tooltip),
        ...totalOf(period.rows),
      }));
      const revenue = periods.map((period) => ({
        ...period,
        value: period.settled,
        text: formatMoney(period.settled, symbol),
      }));
      const orders = periods.map((period) => ({
        ...period,
        value: period.count,
        text: formatNumber(period.count),
      }));
      return stack(
        plainCard(headline(rows, symbol)),
        columns(card(t.revenue, drawRevenue(revenue)), card(t.orders, drawOrders(orders))),
      );
    },
  });
}

/**
 * @param {AbortSignal} signal
 * @param {Scope} scope
 */
function latestOrders(signal, scope) {
  const content = region(signal, {
    name: "latest",
    every: LIVE_EVERY,
    async load() {
      const { symbol } = await scope.filter();
      return (await search({ symbol, limit: LATEST_ROWS }, signal)).data;
    },
    render: (orders) => (orders.length ? orderTable(orders) : emptyState(t.noOrders)),
  });
  return card(t.latestOrders, content, h("a", { href: hrefTo("orders") }, t.allOrders));
}

/** @param {View} view */
export function overviewPage(view) {
  const title = t.sections.overview;
  if (!backOffice) return [pageHeader({ title }), plainCard(backOfficeOff())];
  const { signal } = view;
  const scope = createScope(view);
  return [
    pageHeader({ title, actions: scope.controls }),
    retentionNotice(),
    trends(view, scope),
    columns(topParties(signal, scope, "seller", TOP_ROWS), topProducts(signal, scope, TOP_ROWS)),
    latestOrders(signal, scope),
  ];
}
