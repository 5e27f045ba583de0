/** @typedef {Record<string, string | number | string[] | null | undefined>} Query */

/**
 * Adds a query to a path. Empty values are left out, and a list repeats its parameter.
 * @param {string} path
 * @param {Query} query
 * @param {URLSearchParams} [base] parameters that stay unless `query` names them
 */
export function withQuery(path, query, base) {
  const params = new URLSearchParams(base);
  for (const [name, values] of Object.entries(query)) {
    params.delete(name);
    for (const value of [values ?? ""].flat()) if (value !== "") params.append(name, String(value));
  }
  return String(params) ? `${path}?${params}` : path;
}
