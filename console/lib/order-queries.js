// Finds orders in the store where it can answer, since it is complete and never behind, and in
// the back office otherwise.

import { get, nullOn } from "./api.js";
import { report, search } from "./back-office.js";
import { backOffice } from "./server.js";

/** @import { Query } from "./query.js" */
/** @import { Order, Page } from "./types.js" */

/**
 * One reading of what was typed into the search box.
 * @typedef {{kind: "id" | "ref" | "party" | "text", filter: Query, order?: Order}} Match
 */

/** @param {Query} query */
export function storeCanAnswer(query) {
  const uses = (/** @type {string[]} */ names) => names.some((name) => query[name]);
  return (
    uses(["buyer", "seller", "party", "ref"]) &&
    !uses(["q", "sku", "min_amount", "max_amount", "sort"])
  );
}

/**
 * @param {Query} query
 * @param {AbortSignal} signal
 * @returns {Promise<Page<Order>>}
 */
export function listOrders(query, signal) {
  return storeCanAnswer(query) ? get("/v1/orders", query, signal) : search(query, signal);
}

/**
 * @param {Query} filter
 * @param {boolean} fromStore whichever gave the list, so that the numbers agree with it
 * @param {AbortSignal} signal
 */
export async function countByStatus(filter, fromStore, signal) {
  /** @type {Page<{status?: string, count: number}>} */
  const { data } = fromStore
    ? await get("/v1/orders/counts", { ...filter, by: "status" }, signal)
    : { data: await report({ ...filter, group_by: "status" }, signal) };
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { status = "", count } of data) counts.set(status, (counts.get(status) ?? 0) + count);
  return counts;
}

/**
 * Tries a text as an id, a ref, a party and words, all at once. Words can take much longer.
 * @param {string} text
 * @param {AbortSignal} signal
 * @returns {Promise<{exact: Match[], words: Promise<Match | null>}>} the most exact first
 */
export async function findMatches(text, signal) {
  const absent = nullOn("not_found", "invalid_parameter");

  /** @type {(kind: Match["kind"], filter: Query) => Promise<Match | null>} */
  const matchBy = async (kind, filter) => {
    const page = await listOrders({ ...filter, limit: 1 }, signal).catch(absent);
    return page?.data.length ? { kind, filter } : null;
  };

  /** @type {() => Promise<Match | null>} */
  const matchById = async () => {
    /** @type {Promise<Order>} */
    const reply = get(`/v1/orders/${text}`, {}, signal);
    const order = await reply.catch(absent);
    return order && { kind: "id", filter: {}, order };
  };

  // A text search that fails stays on offer, and says why when it is chosen.
  /** @type {Match} */
  const asWords = { kind: "text", filter: { q: text } };
  const words = Promise.resolve(backOffice && matchBy("text", asWords.filter).catch(() => asWords));

  const exact = await Promise.all([
    /^\d+$/.test(text) ? matchById() : null,
    matchBy("ref", { ref: text }),
    matchBy("party", { party: text }),
  ]);
  return { exact: exact.filter((match) => match !== null), words };
}
