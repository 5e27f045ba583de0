import { t } from "./language.js";
import { withQuery } from "./query.js";
import { noteRefusalOf, token } from "./token.js";

/** @import { Query } from "./query.js" */
/** @import { Caller } from "./types.js" */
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
  return request(withQuery(path, query), { signal }, jsonReader(reviver));
}

/**
 * @template T
 * @param {"POST" | "PATCH"} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<T>}
 */
export function send(method, path, body) {
  return request(path, { method, body: JSON.stringify(body) }, jsonReader());
}

/**
 * @param {string} url
 * @param {AbortSignal} signal
 */
export function getFile(url, signal) {
  return request(url, { signal }, (response) => response.blob());
}

/**
 * @param {string} secret
 * @returns {Promise<Caller>}
 */
export async function holderOf(secret) {
  // No token has other characters, and `fetch` would fail on some as if the server were down.
  if (!/^[!-~]+$/.test(secret)) throw new ApiError("unauthorized", t.unknownToken);
  return request("/v1/whoami", {}, jsonReader(), secret);
}

/** @param {Reviver} [reviver] */
function jsonReader(reviver) {
  return async (/** @type {Response} */ response) => JSON.parse(await response.text(), reviver);
}

/**
 * @template T
 * @param {string} url
 * @param {RequestInit} options
 * @param {(response: Response) => Promise<T>} read
 * @param {string} [secret]
 */
async function request(url, options, read, secret = token) {
  const headers = secret ? { Authorization: `Bearer ${secret}` } : undefined;
  let response, reply;
  try {
    response = await fetch(url, { ...options, headers, cache: "no-store" });
    if (response.ok) return await read(response);
    reply = await response.json();
  } catch {
    options.signal?.throwIfAborted();
    throw new ApiError("unreachable", t.unreachable);
  }
  const { code = "unavailable", message = `HTTP ${response.status}`, param } = reply?.error ?? {};
  if (code === "unauthorized") noteRefusalOf(secret);
  throw new ApiError(code, message, param);
}
