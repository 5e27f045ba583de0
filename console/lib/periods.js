// The spans that reports cover, and the periods that their charts are drawn in.

import { addDays, addMonths, dateAt, offsetAt, startOf } from "./time.js";

/** @import { TimeStyle } from "./time.js" */
/** @import { ReportRow } from "./types.js" */
/** @typedef {"1m" | "1h" | "day" | "month"} Step */
/** @typedef {{step: Step, count?: number, axis: TimeStyle, tooltip: TimeStyle}} Span */
/** @typedef {"1h" | "24h" | "7d" | "30d" | "12m" | "all"} SpanName */

/** @type {Record<SpanName, Span>} */
export const SPANS = {
  "1h": { step: "1m", count: 60, axis: "minute", tooltip: "dayAndMinute" },
  "24h": { step: "1h", count: 24, axis: "minute", tooltip: "dayAndMinute" },
  "7d": { step: "day", count: 7, axis: "day", tooltip: "date" },
  "30d": { step: "day", count: 30, axis: "day", tooltip: "date" },
  "12m": { step: "month", count: 12, axis: "month", tooltip: "month" },
  all: { step: "month", axis: "month", tooltip: "month" },
};

export const SPAN_NAMES = /** @type {SpanName[]} */ (Object.keys(SPANS));

/** @param {URLSearchParams} params */
export function spanNameIn(params) {
  return SPAN_NAMES.find((name) => name === params.get("span")) ?? "30d";
}

/**
 * The start of the period that is `later` periods after the one that holds `time`.
 * @param {Step} step
 * @param {number} time
 * @param {number} later
 */
function periodStart(step, time, later) {
  if (step === "day") return startOf(addDays(dateAt(time), later));
  if (step === "month") return startOf(addMonths(dateAt(time), later));
  const length = step === "1m" ? 60_000 : 3_600_000;
  return time - ((time + offsetAt(time)) % length) + later * length;
}

/**
 * Whole periods up to the present one, so that the server can answer from its rollups.
 * @param {Span} span
 * @returns {{from?: string, to?: string}}
 */
export function rangeOf({ step, count }) {
  if (!count) return {};
  const now = Date.now();
  const edge = (/** @type {number} */ later) => new Date(periodStart(step, now, later));
  return { from: edge(1 - count).toISOString(), to: edge(1).toISOString() };
}

/**
 * Every period of a range with its rows, since a report leaves the empty ones out.
 * @param {Step} step
 * @param {{from?: string, to?: string}} range an open end stops at the rows
 * @param {ReportRow[]} rows in order of time, and at least one
 */
export function spreadOverPeriods(step, { from, to }, rows) {
  const times = rows.map((row) => Date.parse(row.period ?? ""));
  const end = to ? Date.parse(to) : Math.max(...times) + 1;
  const first = from ? Date.parse(from) : Math.min(...times);
  const periods = [];
  for (let start = periodStart(step, first, 0), index = 1; start < end; index++) {
    const next = periodStart(step, first, index);
    const isInside = (/** @type {number} */ time) => time >= start && time < next;
    periods.push({ start, rows: rows.filter((_, row) => isInside(times[row] ?? NaN)) });
    start = next;
  }
  return periods;
}
