// The URL holds the whole view, as #/section/name?params.

import { withQuery } from "./query.js";

/** @import { Query } from "./query.js" */
/** @typedef {{section: string, name: string, params: URLSearchParams}} Route */
/** @typedef {Route & {signal: AbortSignal}} View its signal fires when the user leaves it */

/** @returns {Route} */
export function currentRoute() {
  const [, section, name = "", query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)/.exec(location.hash) ?? [];
  const params = new URLSearchParams(query);
  try {
    return { section: section || "overview", name: decodeURIComponent(name), params };
  } catch {
    return { section: "", name: "", params };
  }
}

/**
 * @param {string} section
 * @param {string} [name]
 * @param {Query} [query]
 */
export function hrefTo(section, name = "", query = {}) {
  return withQuery(`#/${section}${name && "/"}${encodeURIComponent(name)}`, query);
}

/**
 * The same view with other parameters, from its first page unless they say otherwise.
 * @param {Route} route
 * @param {Query} changes
 */
export function hrefWith({ section, name, params }, changes) {
  return withQuery(hrefTo(section, name), { page: null, cursor: null, ...changes }, params);
}

/** @param {URLSearchParams} params */
export function pageNumberIn(params) {
  const page = Number(params.get("page"));
  return Number.isSafeInteger(page) && page > 0 ? page : 1;
}

/**
 * Going to the present view loads it afresh.
 * @param {string} href
 */
export function navigate(href) {
  if (href !== location.hash) history.pushState(null, "", href);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** @param {() => void} listener */
export function onNavigation(listener) {
  addEventListener("hashchange", listener);
}
