// What the server last said about itself. Pages are built only once `connect` has succeeded.

import { get, nullOn } from "./api.js";

/** @import { BackOffice, System } from "./types.js" */

/** @type {System} */
export let system;

/** @type {BackOffice | null} null when the server runs without one */
export let backOffice = null;

export async function connect() {
  await Promise.all([refreshSystem(), refreshBackOffice()]);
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
