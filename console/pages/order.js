import { get, keepDigits, nullOn, segment } from "../lib/api.js";
import { multiply, negate, sign, subtract } from "../lib/decimal.js";
import { h } from "../lib/dom.js";
import { formatMoney, formatNumber } from "../lib/format.js";
import { t } from "../lib/language.js";
import { hrefTo } from "../lib/route.js";
import { statusNamed } from "../lib/server.js";
import { linkButton } from "../ui/controls.js";
import { card, facts, pageHeader, plainCard, stack } from "../ui/layout.js";
import { region } from "../ui/region.js";
import { emptyState } from "../ui/states.js";
import { table } from "../ui/table.js";
import { money, movement, partyLink, statusBadge, time } from "../ui/values.js";
import { orderActions } from "./order-actions.js";

/** @import { View } from "../lib/route.js" */
/** @import { Detail, Item, Leg, Order } from "../lib/types.js" */

const LIVE_EVERY = 5000;

/**
 * @param {Detail} detail
 * @returns {[string, string][]}
 */
function detailPairs(detail) {
  return Object.entries(detail).map(([key, value]) => [
    key,
    typeof value === "string" && value ? value : JSON.stringify(value, null, 2),
  ]);
}

/** @param {(string | false | null | undefined)[]} notes */
function joinNotes(...notes) {
  return notes.filter(Boolean).join(" · ");
}

/** @param {Item} item */
function describeItem({ name, sku, detail }) {
  const details = detailPairs(detail ?? {}).map(([key, value]) => `${key}: ${value}`);
  const notes = joinNotes(name && sku, ...details);
  return [name || sku || "—", notes && h("small", {}, notes)];
}

/** @param {Order} order */
function items({ items, symbol }) {
  if (!items.length) return emptyState(t.noItems);
  return table(items, [
    { title: t.product, cell: describeItem, style: "wraps" },
    { title: t.quantity, cell: (item) => formatNumber(item.quantity ?? ""), style: "number" },
    { title: t.price, cell: (item) => formatNumber(item.price ?? ""), style: "number optional" },
    {
      title: t.amount,
      cell: ({ quantity, price }) => price && money(multiply(price, quantity ?? "1"), symbol),
      style: "number",
    },
  ]);
}

/** @param {Order} order */
function timeline({ history, refunds, symbol }) {
  const events = history.flatMap(({ at, status, version, expired, override }, index) => {
    const before = history[index - 1];
    // A version that only records a refund is told by the refund.
    const isRefund = before?.status === status && refunds.some((refund) => refund.at === at);
    if (isRefund && !override) return [];
    const label = before ? t.statusChanged : t.orderCreated;
    const what = before?.status === status ? t.orderEdited : [label, " ", statusBadge(status)];
    const note = joinNotes(t.versionNumber(version), expired && t.expired, override && t.overrode);
    return [{ at, rank: before ? 2 : 0, what, note }];
  });
  for (const { at, amount, ref, reason, legs = [] } of refunds) {
    const parts = legs.map((leg) => t.legNamed(leg.name));
    if (sign(amount) !== 0) parts.unshift(formatMoney(amount, symbol));
    events.push({ at, rank: 1, what: t.refundOf(parts.join(", ")), note: joinNotes(ref, reason) });
  }
  events.sort((a, b) => Date.parse(a.at) - Date.parse(b.at) || a.rank - b.rank);
  const entries = events.map(({ at, what, note }) =>
    h("li", {}, h("div", {}, what), h("small", {}, time(at), note && ` · ${note}`)),
  );
  return h("ol", { class: "timeline", reversed: true }, entries.reverse());
}

/** @param {Order} order */
function postings({ history, buyer, seller, symbol: own }) {
  const rows = history.flatMap(({ at, settled, legs = [] }, index) => {
    const moved = subtract(settled, history[index - 1]?.settled ?? "0");
    const all = [{ name: "", from: buyer, to: seller, symbol: own, amount: moved }, ...legs];
    return all.reverse().flatMap(({ name, from, to, symbol, amount }) => {
      if (sign(amount) === 0) return [];
      return [
        { at, party: to, amount, name, symbol },
        { at, party: from, amount: negate(amount), name, symbol },
      ];
    });
  });
  if (!rows.length) return emptyState(t.noPostings, t.noPostingsAdvice);
  return table(rows.reverse(), [
    { title: t.time, cell: (row) => time(row.at, "dateAndMinute"), style: "muted folds" },
    {
      title: t.account,
      cell: ({ party, name }) => [partyLink(party), name && h("small", {}, t.legNamed(name))],
      style: "fills",
    },
    {
      title: t.amount,
      cell: ({ amount, symbol }) => [movement(amount), symbol !== own && ` ${symbol}`],
      style: "number",
    },
  ]);
}

/** @param {Leg[]} legs */
function legTable(legs) {
  return table(legs, [
    {
      title: t.name,
      cell: ({ name, from, to, refundable }) => [
        name,
        h("small", {}, joinNotes(t.fromTo(from, to), !refundable && t.notRefundable)),
      ],
      style: "wraps",
    },
    { title: t.amount, cell: (leg) => money(leg.amount, leg.symbol), style: "number" },
    { title: t.settled, cell: (leg) => formatNumber(leg.settled), style: "number" },
  ]);
}

/** @param {Order} order */
function summary(order) {
  const holds = order.history.at(-1)?.holds ?? [];
  const held = holds.map(({ party, symbol, amount }) =>
    h("div", {}, money(amount, symbol), partyLink(party)),
  );
  // An order that has settled or ended keeps its time, but no longer expires.
  const isOpen = Boolean(statusNamed(order.status)?.next.length);
  const mayExpire = isOpen && !order.history.some(({ status }) => statusNamed(status)?.settles);
  return facts([
    [t.id, order.id],
    [t.ref, order.ref],
    [t.buyer, partyLink(order.buyer)],
    [t.seller, partyLink(order.seller)],
    [t.type, order.type],
    [t.settled, money(order.settled, order.symbol)],
    [t.refunded, sign(order.refunded) !== 0 && money(order.refunded, order.symbol)],
    [t.held, held.length > 0 && held],
    [t.tags, order.tags?.join(", ")],
    [t.expires, mayExpire && order.expires_at && time(order.expires_at)],
    [t.created, time(order.created_at)],
    [t.updated, time(order.updated_at)],
  ]);
}

/** @param {View} view */
export function orderPage({ name: id, signal }) {
  const content = region(signal, {
    name: "order",
    every: LIVE_EVERY,
    lines: 10,
    load() {
      /** @type {Promise<Order>} */
      const order = get(`/v1/orders/${segment(id)}`, {}, signal, keepDigits);
      return order.catch(nullOn("not_found"));
    },
    render(order, reload) {
      if (!order) {
        const searchInstead = linkButton(t.searchInstead, hrefTo("orders", "", { q: id }));
        return plainCard(emptyState(t.noSuchOrder, "", searchInstead));
      }
      const detail = detailPairs(order.detail);
      return stack(
        h(
          "div",
          { class: "order-headline" },
          h("p", {}, money(order.amount, order.symbol), statusBadge(order.status)),
          h("div", { class: "actions" }, orderActions(order, signal, reload)),
        ),
        h(
          "div",
          { class: "with-aside" },
          stack(
            card(t.summary, summary(order)),
            detail.length > 0 && card(t.detail, facts(detail)),
          ),
          stack(
            card(t.items, items(order)),
            order.legs && card(t.legs, legTable(order.legs)),
            card(t.timeline, timeline(order)),
            card(t.postings, postings(order)),
          ),
        ),
      );
    },
  });
  return [pageHeader({ title: t.orderNumber(id), parent: "orders" }), content];
}
