// What stands in for content that is loading, empty or failed.

import { hasCode } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { t } from "../lib/language.js";
import { backOffice } from "../lib/server.js";
import { formatTime } from "../lib/time.js";
import { button } from "./controls.js";
import { icon } from "./icons.js";

/** @import { Child } from "../lib/dom.js" */

/** @param {number} lines */
export function skeleton(lines) {
  const bars = Array.from({ length: lines }, () => h("div"));
  return h("div", { class: "skeleton", role: "img", "aria-label": t.loading }, bars);
}

/**
 * @param {string} title
 * @param {string} [advice]
 * @param {Child} [action]
 */
export function emptyState(title, advice, action) {
  return h(
    "div",
    { class: "state" },
    icon("empty"),
    h("strong", {}, title),
    advice && h("p", {}, advice),
    action,
  );
}

/** @param {unknown} error */
export function describeError(error) {
  if (hasCode(error, "version_conflict")) return t.versionConflict;
  if (hasCode(error, "rate_limited")) return t.tooManyWrongTokens;
  return error instanceof Error ? error.message : String(error);
}

/**
 * @param {unknown} error
 * @param {() => void} retry
 */
export function errorState(error, retry) {
  return h(
    "div",
    { class: "state failed", role: "alert" },
    icon("warning"),
    h("strong", {}, t.couldNotLoad),
    h("p", {}, describeError(error)),
    !hasCode(error, "unaddressable", "invalid_parameter") && button(t.retry, retry),
  );
}

/**
 * @param {Child} content
 * @param {"info" | "warning"} [tone]
 */
export function notice(content, tone = "info") {
  return h("p", { class: `notice ${tone}` }, content);
}

export function backOfficeOff() {
  return emptyState(t.backOfficeOff, t.backOfficeOffAdvice);
}

export function retentionNotice() {
  const start = backOffice?.retained_from;
  return start && notice(t.retainedSince(formatTime(start, "dateAndMinute")));
}
