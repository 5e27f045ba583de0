// The token that this tab signed in with. If a browser refuses storage, it lasts until a reload.

const KEY = "orderbase.token";
const refusals = new EventTarget();

/** Empty when there is none. */
export let token = stored();

/** Ends work that must not outlast the present token. */
export let tokenChange = new AbortController();

function stored() {
  try {
    return sessionStorage.getItem(KEY) ?? "";
  } catch {
    return "";
  }
}

/** @param {string} secret empty to forget it */
export function keepToken(secret) {
  token = secret;
  tokenChange.abort();
  tokenChange = new AbortController();
  try {
    if (secret) sessionStorage.setItem(KEY, secret);
    else sessionStorage.removeItem(KEY);
  } catch {
    // The variable still has it.
  }
}

/**
 * A late reply to an earlier token says nothing about the present one.
 * @param {string} secret
 */
export function noteRefusalOf(secret) {
  if (secret === token) refusals.dispatchEvent(new Event("refusal"));
}

/** @param {() => void} listener called when the server refuses the token, or the lack of one */
export function onRefusal(listener) {
  refusals.addEventListener("refusal", listener);
}
