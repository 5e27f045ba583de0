// Search, reports and export, which answer from a copy that may hold only recent orders.

import { get, hasCode } from "./api.js";
import { withQuery } from "./query.js";
import { backOffice, refreshBackOffice } from "./server.js";
import { zone } from "./time.js";

/** @import { Query } from "./query.js" */
/** @import { Order, Page, ReportRow } from "./types.js" */

/** @param {Query} query */
function withDefaults(query) {
  return { ...query, from: query.from || backOffice?.retained_from, tz: zone() };
}

/**
 * @template T
 * @param {string} path
 * @param {Query} query
 * @param {AbortSignal} signal
 * @returns {Promise<T>}
 */
async function ask(path, query, signal) {
  try {
    return await get(path, withDefaults(query), signal);
  } catch (error) {
    if (query.from || !hasCode(error, "invalid_parameter") || error.param !== "from") throw error;
    // The window has moved on since the console last asked where it starts.
    await refreshBackOffice();
    return get(path, withDefaults(query), signal);
  }
}

/**
 * @param {Query} query
 * @param {AbortSignal} signal
 * @returns {Promise<Page<Order>>}
 */
export function search(query, signal) {
  return ask("/v1/search", query, signal);
}

/**
 * @param {Query} query
 * @param {AbortSignal} signal
 */
export async function report(query, signal) {
  /** @type {Page<ReportRow>} */
  const { data } = await ask("/v1/reports", query, signal);
  return data;
}

/**
 * @param {"csv" | "jsonl"} format
 * @param {Query} filter
 */
export function exportUrl(format, filter) {
  return withQuery("/v1/export", { format, ...withDefaults(filter) });
}

/**
 * Opens the start of a range that reaches past the copy, so that it begins where the copy does.
 * @param {{from?: string, to?: string}} range
 */
export function retainedPart({ from, to }) {
  const start = backOffice?.retained_from;
  return from && start && Date.parse(from) <= Date.parse(start) ? { to } : { from, to };
}
