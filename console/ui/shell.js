// What surrounds every page: navigation, the search box, the toggles and the server's warnings.

import { fill, h } from "../lib/dom.js";
import { formatDuration } from "../lib/format.js";
import { t } from "../lib/language.js";
import { repeat, rest } from "../lib/live.js";
import { hrefTo, navigate } from "../lib/route.js";
import { backOffice, caller, refresh, refreshCaller, system } from "../lib/server.js";
import { isDark, onThemeChange, toggleTheme } from "../lib/theme.js";
import { button, form } from "./controls.js";
import { icon } from "./icons.js";
import { callerPanel } from "./sign-in.js";
import { notice } from "./states.js";
import { toasts } from "./toast.js";

/** @import { Route } from "../lib/route.js" */

const SECTIONS = /** @type {const} */ ([
  "overview",
  "orders",
  "accounts",
  "counters",
  "boards",
  "imports",
  "system",
]);
const HEALTH_EVERY = 5000;
const NOTABLE_LAG_SECONDS = 5;

/** @param {AbortSignal} signal */
function searchInput(signal) {
  const input = h("input", {
    type: "search",
    name: "q",
    placeholder: t.searchPlaceholder,
    "aria-label": t.search,
    "aria-keyshortcuts": "/",
    autocomplete: "off",
    spellcheck: "false",
  });
  const focusOnSlash = (/** @type {KeyboardEvent} */ event) => {
    const isTyping = event.target instanceof Element && event.target.closest("input, dialog");
    if (event.key !== "/" || event.ctrlKey || event.metaKey || isTyping) return;
    event.preventDefault();
    input.focus();
    input.select();
  };
  addEventListener("keydown", focusOnSlash, { signal });
  return input;
}

/** @param {AbortSignal} signal */
function themeToggle(signal) {
  const toggle = button("", toggleTheme, { class: "button quiet square" });
  const show = () => {
    toggle.ariaLabel = toggle.title = isDark() ? t.lightTheme : t.darkTheme;
    fill(toggle, icon(isDark() ? "sun" : "moon"));
  };
  onThemeChange(show, signal);
  show();
  return toggle;
}

function warnings() {
  const lag = backOffice && !backOffice.caught_up ? backOffice.lag_seconds : 0;
  return [
    system.store.problem && t.storeProblem(system.store.problem),
    backOffice?.problem && t.backOfficeProblem(backOffice.problem),
    lag >= NOTABLE_LAG_SECONDS && t.backOfficeBehind(formatDuration(lag)),
  ].filter((text) => typeof text === "string");
}

/**
 * @param {object} actions
 * @param {() => void} actions.switchLanguage
 * @param {() => void} actions.signOut
 * @param {() => void} actions.redraw for when the server gives the token another name or role
 */
export function createShell({ switchLanguage, signOut, redraw }) {
  const removal = new AbortController();
  const { signal } = removal;
  const main = h("main", { tabindex: -1 });
  const health = h("div", { class: "health" });
  const search = searchInput(signal);
  const links = SECTIONS.map((section) =>
    h("a", { href: hrefTo(section) }, icon(section), t.sections[section]),
  );

  const navigation = h("nav", { "aria-label": t.navigation }, links);
  const sidebar = h("div", { class: "sidebar" }, navigation);

  const element = h(
    "div",
    { class: "shell" },
    button(t.skipToContent, () => main.focus(), { class: "button skip" }),
    h(
      "a",
      { class: "brand", href: hrefTo("overview"), "aria-label": "Orderbase" },
      h("img", { src: "/console/logo.svg", alt: "", width: 26, height: 26 }),
      h("span", {}, "Orderbase"),
    ),
    h(
      "header",
      { class: "topbar" },
      form(
        { class: "search", role: "search" },
        () => navigate(hrefTo("orders", "", { q: search.value.trim() })),
        [icon("search"), search, h("kbd", { "aria-hidden": "true" }, "/")],
      ),
      button(t.otherLanguage, switchLanguage, { class: "button quiet", "data-key": "language" }),
      themeToggle(signal),
    ),
    sidebar,
    h("div", { class: "content" }, health, main),
    toasts,
  );
  fill(toasts);
  document.body.append(element);

  function showHealth() {
    const notices = warnings().map((text) => notice(text, "warning"));
    fill(health, notices);
  }

  return {
    main,

    /** @param {Route} route */
    reflect({ section, name, params }) {
      search.value = section === "orders" && !name ? (params.get("q") ?? "") : "";
      for (const [index, link] of links.entries()) {
        link.ariaCurrent = SECTIONS[index] === section ? "page" : null;
        // On a phone the links are a strip that scrolls.
        if (link.ariaCurrent) link.parentElement?.scrollTo(link.offsetLeft - innerWidth / 3, 0);
      }
    },

    async watchServer() {
      const shown = caller;
      const look = async () => {
        await Promise.all([refreshCaller(), refresh()]);
        if (signal.aborted) return;
        if (caller.name === shown.name && caller.role === shown.role) showHealth();
        else redraw();
      };
      sidebar.append(callerPanel(signOut) || "");
      showHealth();
      await rest(HEALTH_EVERY);
      // Each part of a page reports a lost connection for itself.
      await repeat(() => look().catch(() => fill(health)), HEALTH_EVERY, signal);
    },

    remove() {
      removal.abort();
      element.remove();
    },
  };
}
