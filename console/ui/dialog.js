import { fill, h } from "../lib/dom.js";
import { refocus } from "../lib/focus.js";
import { t } from "../lib/language.js";
import { button, form } from "./controls.js";
import { describeError, notice } from "./states.js";
import { toast } from "./toast.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {Child} content
 * @property {string} action the label of the button that confirms
 * @property {boolean} [isDestructive]
 * @property {(values: Record<string, string>) => Promise<string>} act gives what to announce
 * @property {() => Promise<void>} reload the page behind, which even a failure may have changed
 */

/**
 * Asks before an action. After a failure it stays open, to say why and to be tried again.
 * @param {AbortSignal} signal
 * @param {Question} question
 */
export function confirmDialog(signal, { title, content, action, isDestructive, act, reload }) {
  const opener = document.activeElement;
  const failure = h("div", { role: "alert" });
  const confirm = h("button", { class: `button ${isDestructive ? "danger" : "primary"}` }, action);
  const dialog = h("dialog", { "aria-label": title });

  /** @param {Record<string, string>} values */
  async function submit(values) {
    if (confirm.ariaDisabled) return;
    confirm.ariaDisabled = "true";
    fill(failure);
    try {
      const outcome = await act(values);
      await reload();
      dialog.close();
      toast(outcome);
    } catch (error) {
      if (dialog.open) fill(failure, notice(describeError(error), "warning"));
      else toast(describeError(error));
      confirm.ariaDisabled = null;
      await reload();
    }
  }

  const dismiss = () => dialog.close();
  const close = button(t.dismiss, dismiss);
  dialog.append(
    form({}, submit, [h("h2", {}, title), content, failure, h("footer", {}, close, confirm)]),
  );
  dialog.addEventListener("close", () => {
    dialog.remove();
    if (opener && !signal.aborted) refocus(opener, document.body);
  });
  signal.addEventListener("abort", dismiss);
  document.body.append(dialog);
  dialog.showModal();
  // Unless something is to be typed first, a second press of Enter must not be the confirmation.
  if (!dialog.querySelector("input")) close.focus();
}
