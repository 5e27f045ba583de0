import { h } from "../lib/dom.js";
import { t } from "../lib/language.js";
import { hrefWith, navigate } from "../lib/route.js";

/** @import { Attribute, Child } from "../lib/dom.js" */
/** @import { Route } from "../lib/route.js" */
/** @typedef {Record<string, Attribute>} Attributes */
/** @typedef {{value: string, label: string}} Choice */

/**
 * @param {Child} label
 * @param {() => unknown} onclick
 * @param {Attributes} [attributes]
 */
export function button(label, onclick, attributes) {
  return h("button", { type: "button", class: "button", onclick, ...attributes }, label);
}

/**
 * @param {string} label
 * @param {string} href
 */
export function linkButton(label, href) {
  return h("a", { class: "button", href }, label);
}

/**
 * @param {Attributes} attributes
 * @param {(values: Record<string, string>) => unknown} submit
 * @param {Child} content
 */
export function form(attributes, submit, content) {
  const element = h("form", attributes, content);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    const entries = [...new FormData(element)].map(([name, value]) => [name, String(value)]);
    submit(Object.fromEntries(entries));
  });
  return element;
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

/**
 * @param {string} name
 * @param {string | number | null} value
 * @param {Attributes} [attributes]
 */
export function input(name, value, attributes) {
  return h("input", { name, value: value ?? "", autocomplete: "off", ...attributes });
}

/**
 * @param {Attributes} attributes
 * @param {Choice[]} choices
 * @param {string} chosen
 * @param {(value: string) => void} change
 */
export function select(attributes, choices, chosen, change) {
  const options = choices.map(({ value, label }) =>
    h("option", { value, selected: value === chosen }, label),
  );
  const element = h("select", attributes, options);
  element.addEventListener("change", () => change(element.value));
  return element;
}

/**
 * Links that each set one parameter of the view.
 * @param {Route} route
 * @param {{param: string, label: string, choices: Choice[], chosen: string}} options
 */
export function segmented(route, { param, label, choices, chosen }) {
  const links = choices.map((choice) =>
    h(
      "a",
      {
        href: hrefWith(route, { [param]: choice.value }),
        "aria-current": choice.value === chosen && "true",
        "data-key": `${param}:${choice.value}`,
      },
      choice.label,
    ),
  );
  return h("nav", { class: "segmented", "aria-label": label }, links);
}

/**
 * A small form whose fields are parameters of the view.
 * @param {Route} route
 * @param {Child} fields
 * @param {string} [action]
 */
export function inlineFilter(route, fields, action = t.apply) {
  return form({ class: "inline-form" }, (values) => navigate(hrefWith(route, values)), [
    fields,
    h("button", { class: "button", "data-key": "apply" }, action),
  ]);
}

/**
 * @param {Child} summary
 * @param {{label: string, href: string | false}[]} steps one that leads nowhere is disabled
 */
export function pager(summary, steps) {
  const links = steps.map(({ label, href }) =>
    h(
      "a",
      {
        class: "button",
        href,
        role: !href && "link",
        "aria-disabled": !href && "true",
        "data-key": label,
      },
      label,
    ),
  );
  const isNeeded = steps.some(({ href }) => href);
  return (
    (summary || isNeeded) &&
    h("footer", { class: "pager" }, h("span", {}, summary), isNeeded && links)
  );
}

/**
 * @param {Route} route
 * @param {Child} summary
 * @param {number} page
 * @param {boolean} hasMore
 */
export function numberedPager(route, summary, page, hasMore) {
  return pager(summary, [
    { label: t.previous, href: page > 1 && hrefWith(route, { page: page > 2 ? page - 1 : null }) },
    { label: t.next, href: hasMore && hrefWith(route, { page: page + 1 }) },
  ]);
}

/**
 * A cursor leads only onward; the browser's Back goes the other way.
 * @param {Route} route
 * @param {string | null | undefined} cursor
 */
export function cursorPager(route, cursor) {
  return pager("", [
    { label: t.firstPage, href: route.params.has("cursor") && hrefWith(route, {}) },
    { label: t.next, href: Boolean(cursor) && hrefWith(route, { cursor }) },
  ]);
}
