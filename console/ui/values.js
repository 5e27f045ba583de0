// How one amount, name, time or status looks, wherever it appears.

import { sign } from "../lib/decimal.js";
import { h } from "../lib/dom.js";
import { formatNumber, formatStatus } from "../lib/format.js";
import { hrefTo } from "../lib/route.js";
import { statusNamed } from "../lib/server.js";
import { formatTime } from "../lib/time.js";

/** @import { TimeStyle } from "../lib/time.js" */
/** @typedef {"good" | "active" | "waiting" | "bad" | "neutral"} Tone */

/**
 * @param {string} amount
 * @param {string} symbol
 */
export function money(amount, symbol) {
  const unit = h("bdi", { class: "symbol" }, symbol);
  return h("span", { class: "money" }, formatNumber(amount), " ", unit);
}

/**
 * A change of a balance, with its sign.
 * @param {string} amount
 */
export function movement(amount) {
  const isCredit = sign(amount) > 0;
  return h("span", { class: isCredit && "credit" }, isCredit && "+", formatNumber(amount));
}

/**
 * A name that may be too long for its place.
 * @param {string} text
 * @param {string} [href]
 */
export function clipped(text, href) {
  return h(href ? "a" : "span", { class: "clipped", title: text, href }, text);
}

/** @param {string} party */
export function partyLink(party) {
  return clipped(party, hrefTo("accounts", party));
}

/**
 * @param {string} at
 * @param {TimeStyle} [style]
 */
export function time(at, style = "full") {
  return h("time", { datetime: at, title: at }, formatTime(at, style));
}

/**
 * @param {string} label
 * @param {Tone} tone
 */
export function badge(label, tone) {
  return h("span", { class: `badge ${tone}` }, label);
}

/**
 * The colour follows from the lifecycle, so that a shop's own statuses get one too.
 * @param {string} name
 */
export function statusBadge(name) {
  const status = statusNamed(name);
  const label = formatStatus(name);
  if (!status) return badge(label, "neutral");
  if (!status.settles) return badge(label, status.next.length ? "waiting" : "neutral");
  return badge(label, status.next.some((next) => statusNamed(next)?.settles) ? "active" : "good");
}
