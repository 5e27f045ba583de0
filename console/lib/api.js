import { t } from "./language.js";
import { withQuery } from "./query.js";

/** @import { Query } from "./query.js" */
/** @typedef {(key: string, value: unknown, context?: {source?: string}) => unknown} Reviver */

export class ApiError extends Error {
  /**
   * @param {string} code the API's, or `unreachable`, or `unaddressable`
   * @param {string} message
   * @param {string | null} [param]
   */
  constructor(code, message, param = null) {
    super(message);
    this.code = code;
    this.param = param;
  }
}

/**
 * @param {unknown} error
 * @param {string[]} codes
 * @returns {error is ApiError}
 */
export function hasCode(error, ...codes) {
  return error instanceof ApiError && codes.includes(error.code);
}

/**
 * For `catch`: turns the given refusals into null.
 * @param {string[]} codes
 */
export function nullOn(...codes) {
  return (/** @type {unknown} */ error) => {
    if (hasCode(error, ...codes)) return null;
    throw error;
  };
}

/**
 * A name as one segment of a path. A browser takes "." and ".." for steps, however they are spelt.
 * @param {string} name
 */
export function segment(name) {
  if (name === "." || name === "..") throw new ApiError("unaddressable", t.unaddressable(name));
  return encodeURIComponent(name);
}

/**
 * Keeps the digits of a number that a float would change, where the browser can.
 * @type {Reviver}
 */
export function keepDigits(_key, value, context) {
  const isChanged = typeof value === "number" && context && context.source !== String(value);
  return isChanged ? Reflect.get(JSON, "rawJSON")(context.source) : value;
}

/**
 * @template T
 * @param {string} path
 * @param {Query} query
 * @param {AbortSignal} [signal]
 * @param {Reviver} [reviver]
 * @returns {Promise<T>}
 */
export function get(path, query, signal, reviver) {
  return request(withQuery(path, query), { signal }, reviver);
}

/**
 * @template T
 * @param {"POST" | "PATCH"} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<T>}
 */
export function send(method, path, body) {
  return request(path, { method, body: JSON.stringify(body) });
}

/**
 * @param {string} url
 * @param {RequestInit} options
 * @param {Reviver} [reviver]
 */
async function request(url, options, reviver) {
  let response, reply;
  try {
    response = await fetch(url, { ...options, cache: "no-store" });
    reply = JSON.parse(await response.text(), reviver);
  } catch {
    options.signal?.throwIfAborted();
    throw new ApiError("unreachable", t.unreachable);
  }
  if (response.ok) return reply;
  const { code = "unavailable", message = `HTTP ${response.status}`, param } = reply?.error ?? {};
  throw new ApiError(code, message, param);
}
