// Saving a list of orders as a file.

import { getFile, hasCode } from "../lib/api.js";
import { exportUrl } from "../lib/back-office.js";
import { h } from "../lib/dom.js";
import { t } from "../lib/language.js";
import { token, tokenChange } from "../lib/token.js";
import { button } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { describeError } from "../ui/states.js";
import { toast } from "../ui/toast.js";

/** @import { Query } from "../lib/query.js" */

/** A browser may ask where to save before it reads the file. */
const FILE_KEPT_FOR = 60_000;

/**
 * Goes on while the user looks at other pages. An export that is broken off saves nothing.
 * @param {string} url
 * @param {string} name
 */
async function fetchAndSave(url, name) {
  const { signal } = tokenChange;
  toast(t.exporting);
  try {
    const href = URL.createObjectURL(await getFile(url, signal));
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), FILE_KEPT_FOR);
    toast(t.exported(name));
  } catch (error) {
    if (signal.aborted) return;
    toast(t.exportFailed(hasCode(error, "unreachable") ? t.exportBrokenOff : describeError(error)));
  }
}

/**
 * A link lets the browser stream to disk, but cannot carry a token.
 * @param {"csv" | "jsonl"} format
 * @param {Query} filter
 */
function exportControl(format, filter) {
  const href = exportUrl(format, filter);
  const label = [icon("download"), format.toUpperCase()];
  const attributes = { class: "button export", "aria-label": t.exportAs[format] };
  if (!token) return h("a", { ...attributes, href, download: true }, label);

  async function save() {
    if (control.ariaDisabled) return;
    control.ariaDisabled = "true";
    await fetchAndSave(href, `orders.${format}`);
    control.ariaDisabled = null;
  }
  const control = button(label, save, attributes);
  return control;
}

/** @param {Query} filter */
export function exportControls(filter) {
  return [exportControl("csv", filter), exportControl("jsonl", filter)];
}
