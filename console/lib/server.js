// What the server last said about itself and the user. Pages are built only after `connect`.

import { get, holderOf, nullOn } from "./api.js";
import { keepToken, tokenChange } from "./token.js";

/** @import { BackOffice, Caller, Role, System } from "./types.js" */

/** Each may do all that those before it may. */
const ROLES = ["read", "write", "admin"];

/** @type {Caller} */
export let caller;

/** @type {System} */
export let system;

/** @type {BackOffice | null} null when the server runs without one */
export let backOffice = null;

export async function connect() {
  await Promise.all([refreshCaller(), refreshSystem(), refreshBackOffice()]);
}

/** @param {string} secret kept only if the server accepts it */
export async function signIn(secret) {
  caller = await holderOf(secret);
  keepToken(secret);
}

export async function refreshCaller() {
  caller = await get("/v1/whoami", {}, tokenChange.signal);
}

/** @param {Role} role */
export function hasRole(role) {
  return ROLES.indexOf(caller.role) >= ROLES.indexOf(role);
}

export async function refresh() {
  await Promise.all([refreshSystem(), backOffice && refreshBackOffice()]);
  return { system, backOffice };
}

async function refreshSystem() {
  system = await get("/internal/system", {});
}

export async function refreshBackOffice() {
  /** @type {Promise<BackOffice>} */
  const reply = get("/internal/backoffice", {});
  backOffice = await reply.catch(nullOn("unsupported"));
}

/** @param {string} name */
export function statusNamed(name) {
  return system.lifecycle.statuses.find((status) => status.name === name);
}
