import { h } from "../lib/dom.js";

const SHOWN_FOR = 5000;

export const toasts = h("div", { class: "toasts", role: "status" });

/**
 * Says briefly how an action went.
 * @param {string} text
 */
export function toast(text) {
  const element = h("p", {}, text);
  toasts.replaceChildren(element);
  setTimeout(() => element.remove(), SHOWN_FOR);
}
