// Shows the page that the URL names, or the sign-in.

import { h } from "./lib/dom.js";
import { keepingFocus } from "./lib/focus.js";
import { t, toggleLanguage } from "./lib/language.js";
import { currentRoute, onNavigation } from "./lib/route.js";
import { connect } from "./lib/server.js";
import { keepToken, onRefusal, token } from "./lib/token.js";
import { accountPage } from "./pages/account.js";
import { accountsPage } from "./pages/accounts.js";
import { boardPage } from "./pages/board.js";
import { boardsPage, countersPage } from "./pages/collections.js";
import { counterPage } from "./pages/counter.js";
import { importsPage } from "./pages/imports.js";
import { orderPage } from "./pages/order.js";
import { ordersPage } from "./pages/orders.js";
import { overviewPage } from "./pages/overview.js";
import { systemPage } from "./pages/system.js";
import { pageHeader } from "./ui/layout.js";
import { carryOver } from "./ui/region.js";
import { createShell } from "./ui/shell.js";
import { askForToken } from "./ui/sign-in.js";
import { emptyState, errorState, skeleton } from "./ui/states.js";

/** @import { Child } from "./lib/dom.js" */
/** @import { View } from "./lib/route.js" */
/** @typedef {(view: View) => Child} Page */

/** @type {Map<string, {index: Page, named?: Page}>} */
const PAGES = new Map([
  ["overview", { index: overviewPage }],
  ["orders", { index: ordersPage, named: orderPage }],
  ["accounts", { index: accountsPage, named: accountPage }],
  ["counters", { index: countersPage, named: counterPage }],
  ["boards", { index: boardsPage, named: boardPage }],
  ["imports", { index: importsPage }],
  ["system", { index: systemPage }],
]);

let shell = newShell();
let leaving = new AbortController();
let shownPath = "";
let connected = false;
let isSigningIn = false;

function newShell() {
  return createShell({ switchLanguage, signOut: () => signOut(""), redraw });
}

function unknownPage() {
  return [pageHeader({ title: t.noSuchPage }), emptyState(t.nothingHere, t.checkTheAddress)];
}

function showPage() {
  if (!connected) return;
  leaving.abort();
  leaving = new AbortController();

  const route = currentRoute();
  const pages = PAGES.get(route.section);
  const build = (route.name ? pages?.named : pages?.index) ?? unknownPage;
  const page = h("div", { class: "page" }, build({ ...route, signal: leaving.signal }));
  const heading = page.querySelector("h1");
  const path = `${route.section}/${route.name}`;
  shell.reflect(route);
  document.title = `${heading?.textContent} · Orderbase`;

  if (path === shownPath) {
    keepingFocus(shell.main, () => {
      carryOver(shell.main, page);
      shell.main.replaceChildren(page);
    });
  } else {
    shell.main.replaceChildren(page);
    if (shownPath) heading?.focus();
    scrollTo(0, 0);
  }
  shownPath = path;
}

function redraw() {
  keepingFocus(document.body, () => {
    shell.remove();
    shell = newShell();
  });
  shownPath = "";
  start();
}

function switchLanguage() {
  toggleLanguage();
  redraw();
}

/**
 * Takes all that the token showed off the screen. The address stays, to be shown after a sign-in.
 * @param {string} reason
 */
async function signOut(reason) {
  if (isSigningIn) return;
  [isSigningIn, connected] = [true, false];
  keepToken("");
  leaving.abort();
  shell.remove();
  await askForToken(reason);
  isSigningIn = false;
  redraw();
}

async function start() {
  const starting = shell;
  starting.main.replaceChildren(skeleton(8));
  try {
    if (!connected) await connect();
  } catch (error) {
    starting.main.replaceChildren(errorState(error, start));
    return;
  }
  if (!starting.main.isConnected) return;
  connected = true;
  shell.watchServer();
  showPage();
}

onNavigation(showPage);
onRefusal(() => signOut(token && t.tokenRevoked));
start();
