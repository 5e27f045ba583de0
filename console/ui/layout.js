import { h } from "../lib/dom.js";
import { t } from "../lib/language.js";
import { hrefTo } from "../lib/route.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * @param {object} parts
 * @param {string} parts.title
 * @param {keyof typeof t.sections} [parts.parent]
 * @param {Child} [parts.actions]
 */
export function pageHeader({ title, parent, actions }) {
  return h(
    "header",
    { class: "page-header" },
    h(
      "div",
      {},
      parent && h("a", { class: "crumb", href: hrefTo(parent) }, t.sections[parent]),
      h("h1", { tabindex: -1 }, title),
    ),
    actions && h("div", { class: "actions" }, actions),
  );
}

/**
 * @param {string} title
 * @param {Child} content
 * @param {Child} [actions]
 */
export function card(title, content, actions) {
  return h(
    "section",
    { class: "card", "aria-label": title },
    h("header", {}, h("h2", {}, title), actions && h("div", { class: "actions" }, actions)),
    content,
  );
}

/** @param {Child[]} content */
export function plainCard(...content) {
  return h("div", { class: "card" }, content);
}

/**
 * Side by side where there is room.
 * @param {Child[]} content
 */
export function columns(...content) {
  return h("div", { class: "columns" }, content);
}

/** @param {Child[]} content */
export function stack(...content) {
  return h("div", { class: "stack" }, content);
}

/**
 * @param {string} style
 * @param {[label: string, value: Child][]} pairs one without a value is left out
 */
function definitions(style, pairs) {
  const rows = pairs.map(
    ([label, value]) => value && h("div", {}, h("dt", {}, label), h("dd", {}, value)),
  );
  return h("dl", { class: style }, rows);
}

/** @param {[label: string, value: Child][]} pairs */
export function facts(pairs) {
  return definitions("facts", pairs);
}

/** @param {[label: string, value: Child][]} pairs */
export function figures(pairs) {
  return definitions("figures", pairs);
}
