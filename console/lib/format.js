import { t } from "./language.js";

/**
 * Groups the digits and keeps every decimal. Both languages write numbers alike.
 * @param {string | number} number
 */
export function formatNumber(number) {
  return String(number).replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

/**
 * @param {string} amount
 * @param {string} symbol
 */
export function formatMoney(amount, symbol) {
  return `${formatNumber(amount)} ${symbol}`;
}

/**
 * A rough number, for an axis.
 * @param {number} number
 */
export function formatCompact(number) {
  return number.toLocaleString(t.locale, { notation: "compact", maximumSignificantDigits: 5 });
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
}

/** @param {number} seconds */
export function formatDuration(seconds) {
  /** @type {(value: number, unit: string) => string} */
  const inUnit = (value, unit) =>
    value.toLocaleString(t.locale, {
      style: "unit",
      unit,
      unitDisplay: "long",
      maximumFractionDigits: 1,
    });
  if (seconds < 120) return inUnit(seconds, "second");
  if (seconds < 7200) return inUnit(seconds / 60, "minute");
  return seconds < 172_800 ? inUnit(seconds / 3600, "hour") : inUnit(seconds / 86_400, "day");
}

/**
 * The default statuses are translated, and a shop's own are shown as it wrote them.
 * @param {string} status
 */
export function formatStatus(status) {
  return Object.entries(t.statuses).find(([name]) => name === status)?.[1] ?? status;
}
