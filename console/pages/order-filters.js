// The filters and sorting of the order list: how they are read from the URL, and changed.

import { h } from "../lib/dom.js";
import { t } from "../lib/language.js";
import { hrefWith, navigate } from "../lib/route.js";
import { backOffice } from "../lib/server.js";
import { dateRange } from "../lib/time.js";
import { button, field, form, input, select } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { clipped } from "../ui/values.js";

/** @import { Attributes } from "../ui/controls.js" */
/** @import { Query } from "../lib/query.js" */
/** @import { Route } from "../lib/route.js" */

const AMOUNT = { inputmode: "decimal", pattern: "-?[0-9]+([.][0-9]+)?" };
const DATE = { type: "date", min: "1970-01-01", max: "9998-12-31" };

/** @type {{name: keyof typeof t.filters, attributes?: Attributes, needsBackOffice?: boolean}[]} */
const FILTERS = [
  { name: "buyer" },
  { name: "seller" },
  { name: "party" },
  { name: "type" },
  { name: "symbol" },
  { name: "from", attributes: DATE },
  { name: "to", attributes: DATE },
  { name: "min_amount", attributes: AMOUNT, needsBackOffice: true },
  { name: "max_amount", attributes: AMOUNT, needsBackOffice: true },
  { name: "sku", needsBackOffice: true },
];

/** @type {{name: keyof typeof t.sortings, query: Query}[]} */
const SORTINGS = [
  { name: "newest", query: {} },
  { name: "oldest", query: { order: "asc" } },
  { name: "largest", query: { sort: "amount", order: "desc" } },
  { name: "smallest", query: { sort: "amount", order: "asc" } },
];

/**
 * @param {URLSearchParams} params
 * @returns {Query}
 */
export function filterIn(params) {
  const values = Object.fromEntries(FILTERS.map(({ name }) => [name, params.get(name)]));
  return { ...values, ...dateRange(params) };
}

/** @param {URLSearchParams} params */
export function sortingIn(params) {
  return SORTINGS.find(({ name }) => name === params.get("sort"))?.query;
}

/** @param {Route} route */
function sorter(route) {
  const possible = SORTINGS.filter(({ query }) => backOffice || !query.sort);
  const choices = possible.map(({ name }) => ({ value: name, label: t.sortings[name] }));
  const chosen = route.params.get("sort") ?? "";
  return select({ name: "sort", "aria-label": t.sort }, choices, chosen, (sort) =>
    navigate(hrefWith(route, { sort })),
  );
}

/** @param {Route} route */
function chips(route) {
  const active = FILTERS.filter(({ name }) => route.params.get(name));
  if (!active.length) return null;
  const items = active.map(({ name }) =>
    h(
      "li",
      {},
      h("span", { class: "muted" }, t.filters[name]),
      clipped(route.params.get(name) ?? ""),
      h(
        "a",
        { href: hrefWith(route, { [name]: null }), "aria-label": t.removeFilter(t.filters[name]) },
        icon("close"),
      ),
    ),
  );
  return h("ul", { class: "chips" }, items);
}

/** @param {Route} route */
export function filterControls(route) {
  const fields = FILTERS.map(({ name, attributes, needsBackOffice }) => {
    const disabled = needsBackOffice && !backOffice;
    return field(t.filters[name], input(name, route.params.get(name), { ...attributes, disabled }));
  });

  /** @param {Record<string, string>} values */
  function apply(values) {
    toggle.focus();
    navigate(hrefWith(route, values));
  }
  const panel = form({ class: "card filters", hidden: true, "aria-label": t.filter }, apply, [
    fields,
    h("footer", {}, h("button", { class: "button primary" }, t.apply)),
  ]);

  function openOrClose() {
    panel.hidden = !panel.hidden;
    toggle.ariaExpanded = String(!panel.hidden);
  }
  const toggle = button([icon("filter"), t.filter], openOrClose, {
    "aria-expanded": "false",
    "data-key": "filter",
  });

  return { toggle, panel, sorter: sorter(route), chips: chips(route) };
}
