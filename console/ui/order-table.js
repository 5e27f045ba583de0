import { t } from "../lib/language.js";
import { hrefTo } from "../lib/route.js";
import { table } from "./table.js";
import { clipped, money, partyLink, statusBadge, time } from "./values.js";

/** @import { Order } from "../lib/types.js" */

/** @param {Order} order */
function itemSummary({ items }) {
  const first = items[0]?.name ?? items[0]?.sku;
  return first && clipped(items.length > 1 ? t.andMore(first, items.length - 1) : first);
}

/** @param {Order[]} orders */
export function orderTable(orders) {
  const opens = (/** @type {Order} */ order) => hrefTo("orders", order.id);
  return table(
    orders,
    [
      { title: t.order, cell: (order) => clipped(order.ref ?? order.id, opens(order)) },
      { title: t.amount, cell: (order) => money(order.amount, order.symbol), style: "number" },
      { title: t.status, cell: (order) => statusBadge(order.status) },
      { title: t.buyer, cell: (order) => partyLink(order.buyer) },
      { title: t.seller, cell: (order) => partyLink(order.seller) },
      { title: t.items, cell: itemSummary, style: "muted roomy" },
      {
        title: t.created,
        cell: (order) => time(order.created_at, "dateAndMinute"),
        style: "number muted",
      },
    ],
    { opens, style: "orders" },
  );
}
