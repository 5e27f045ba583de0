import { prefer, preference } from "./preferences.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const changes = new EventTarget();

function apply() {
  document.documentElement.dataset.theme = preference("theme") ?? "";
  changes.dispatchEvent(new Event("change"));
}

export function isDark() {
  const chosen = preference("theme");
  return chosen ? chosen === "dark" : systemIsDark.matches;
}

/** Toggling back to the system's theme follows the system again. */
export function toggleTheme() {
  const other = isDark() ? "light" : "dark";
  prefer("theme", isDark() === systemIsDark.matches ? other : "");
  apply();
}

/**
 * @param {() => void} listener
 * @param {AbortSignal} signal
 */
export function onThemeChange(listener, signal) {
  changes.addEventListener("change", listener, { signal });
}

/**
 * A colour of the style sheet as it is in this theme, for drawing on a canvas.
 * @param {string} variable
 */
export function themeColour(variable) {
  const probe = document.body.appendChild(document.createElement("span"));
  probe.style.color = `var(${variable})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

systemIsDark.addEventListener("change", apply);
apply();
