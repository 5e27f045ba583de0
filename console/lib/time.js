// Times in the console's zone, which need not be the browser's. A date is written "2026-03-01".

import { t } from "./language.js";
import { preference } from "./preferences.js";
import { system } from "./server.js";

const DAY = 86_400_000;

/** @satisfies {Record<string, Intl.DateTimeFormatOptions>} */
const STYLES = {
  month: { year: "numeric", month: "short" },
  day: { month: "short", day: "numeric" },
  date: { dateStyle: "medium" },
  minute: { hour: "2-digit", minute: "2-digit" },
  second: { timeStyle: "medium" },
  dayAndMinute: { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" },
  dateAndMinute: { dateStyle: "medium", timeStyle: "short" },
  full: { dateStyle: "medium", timeStyle: "medium" },
};

/** @typedef {keyof typeof STYLES} TimeStyle */

/** @type {Map<string, Intl.DateTimeFormat>} */
const formatters = new Map();

/**
 * @param {string} locale
 * @param {Intl.DateTimeFormatOptions} options
 */
function formatter(locale, options) {
  const key = JSON.stringify([locale, options]);
  const found = formatters.get(key) ?? new Intl.DateTimeFormat(locale, options);
  formatters.set(key, found);
  return found;
}

/** @param {string} timeZone */
function isKnown(timeZone) {
  try {
    return Boolean(formatter("en", { timeZone }));
  } catch {
    return false;
  }
}

export function zone() {
  return [preference("zone"), system.timezone].find((name) => name && isKnown(name)) ?? "UTC";
}

export function zonesOnOffer() {
  const browsers = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  return [...new Set([system.timezone, browsers, zone(), "UTC"])].filter(isKnown);
}

/**
 * @param {string | number} time
 * @param {TimeStyle} style
 */
export function formatTime(time, style) {
  const options = { ...STYLES[style], timeZone: zone() };
  return formatter(t.locale, { ...options, hourCycle: "h23" }).format(new Date(time));
}

/**
 * How many milliseconds the zone's clocks are ahead of UTC.
 * @param {number} time
 */
export function offsetAt(time) {
  const text = formatter("en", { timeZone: zone(), timeZoneName: "longOffset" }).format(time);
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(text) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}

/** @param {number} time */
export function dateAt(time) {
  return new Date(time + offsetAt(time)).toISOString().slice(0, 10);
}

/**
 * Around a change of the clocks, a day can have no midnight or two.
 * @param {string} date
 */
export function startOf(date) {
  const midnight = Date.parse(date);
  const candidates = [-DAY, DAY].map((away) => midnight - offsetAt(midnight + away));
  return Math.min(...candidates.filter((time) => dateAt(time) >= date));
}

/**
 * @param {string} date
 * @param {number} days
 */
export function addDays(date, days) {
  return new Date(Date.parse(date) + days * DAY).toISOString().slice(0, 10);
}

/**
 * The first day of the month that is so many after a date's.
 * @param {string} date
 * @param {number} months
 */
export function addMonths(date, months) {
  const day = new Date(date);
  day.setUTCMonth(day.getUTCMonth() + months, 1);
  return day.toISOString().slice(0, 10);
}

/**
 * The API's range for a view's dates. People count the last day in, and the API does not.
 * @param {URLSearchParams} params
 */
export function dateRange(params) {
  const last = params.get("to") ?? "";
  const isDate = /^\d{4}-\d\d-\d\d$/.test(last) && !Number.isNaN(Date.parse(last));
  return { from: params.get("from"), to: isDate ? addDays(last, 1) : last, tz: zone() };
}
