/**
 * What makes a control the same one after it has been drawn again.
 * @param {Element} element
 */
function identity(element) {
  return ["data-key", "name", "href"].map((name) => element.getAttribute(name)).find(Boolean);
}

/**
 * Runs `redraw`, then puts focus on the successor of the control that had it within `container`.
 * @param {HTMLElement} container
 * @param {() => void} redraw
 */
export function keepingFocus(container, redraw) {
  const focused = document.activeElement;
  const wasInside = focused !== null && focused !== container && container.contains(focused);
  redraw();
  if (!wasInside || document.activeElement === focused) return;
  refocus(focused, container);
}

/**
 * Focuses a control or its successor, and failing that the page's heading.
 * @param {Element} control
 * @param {HTMLElement} container
 */
export function refocus(control, container) {
  const wanted = identity(control);
  const candidates = container.querySelectorAll("[data-key], [name], [href]");
  const successor = [control, ...candidates].find(
    (each) => each.isConnected && identity(each) === wanted,
  );
  if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
  if (document.activeElement !== successor) {
    document.querySelector("h1")?.focus({ preventScroll: true });
  }
}
