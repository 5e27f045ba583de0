// A part of a page that loads by itself, and may keep itself up to date.

import { ApiError } from "../lib/api.js";
import { fill, h, holdsSelection } from "../lib/dom.js";
import { keepingFocus } from "../lib/focus.js";
import { t } from "../lib/language.js";
import { repeat } from "../lib/live.js";
import { describeError, errorState, notice, skeleton } from "./states.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * @template T
 * @typedef {object} Source
 * @property {string} name unique on its page
 * @property {() => Promise<T>} load
 * @property {(data: T, reload: () => Promise<void>) => Child} render
 * @property {number} [every] milliseconds between refreshes
 * @property {number} [lines] the height of the skeleton
 */

/**
 * Whether a redraw would move something from under the user's pointer, focus or selection.
 * @param {HTMLElement} element
 */
function isInUse(element) {
  const held = element.querySelector(":active, tr.opens:hover, tbody:focus-within");
  return held !== null || holdsSelection(element);
}

/**
 * @param {HTMLElement} element
 * @param {() => Child} draw
 */
function redraw(element, draw) {
  const scrollers = () => [...element.querySelectorAll(".scrolls")];
  const positions = scrollers().map((scroller) => scroller.scrollLeft);
  keepingFocus(element, () => fill(element, draw()));
  scrollers().forEach((scroller, index) => (scroller.scrollLeft = positions[index] ?? 0));
  element.ariaBusy = null;
}

/**
 * @template T
 * @param {AbortSignal} signal
 * @param {Source<T>} source
 */
export function region(signal, { name, load, render, every, lines = 5 }) {
  const element = h("div", { "data-region": name, "aria-busy": "true" }, skeleton(lines));
  const staleness = h("div", { class: "staleness", role: "alert" });
  let shownData = "";
  let shownError = "";
  let latestTurn = 0;

  /** @param {T} data */
  function show(data) {
    staleness.remove();
    const text = JSON.stringify([data]);
    if (text !== shownData) redraw(element, () => render(data, reload));
    [shownData, shownError] = [text, ""];
  }

  /** @param {unknown} error */
  function showFailure(error) {
    if (!(error instanceof ApiError)) reportError(error);
    if (shownError === describeError(error)) return;
    shownError = describeError(error);
    if (shownData) {
      fill(staleness, notice(t.outOfDate(shownError), "warning"));
      element.prepend(staleness);
    } else {
      redraw(element, () => errorState(error, retry));
    }
  }

  /** @param {boolean} wasAskedFor */
  async function refresh(wasAskedFor) {
    const turn = ++latestTurn;
    const isWanted = () => turn === latestTurn && !signal.aborted;
    try {
      const data = await load();
      if (isWanted() && (wasAskedFor || !shownData || !isInUse(element))) show(data);
    } catch (error) {
      if (isWanted()) showFailure(error);
    }
  }

  function reload() {
    return refresh(true);
  }

  function retry() {
    shownError = "";
    element.ariaBusy = "true";
    return reload();
  }

  if (every) repeat(() => refresh(false), every, signal);
  else reload();
  return element;
}

/**
 * Lets a page's regions show what their predecessors did while they load, so that a change of
 * filter does not make the page jump.
 * @param {HTMLElement} previous
 * @param {HTMLElement} next
 */
export function carryOver(previous, next) {
  for (const element of next.querySelectorAll("[data-region]")) {
    const old = previous.querySelector(`[data-region="${element.getAttribute("data-region")}"]`);
    if (old) element.replaceChildren(...old.childNodes);
  }
}
