import { fill, h } from "../lib/dom.js";
import { keepingFocus } from "../lib/focus.js";
import { formatNumber, formatStatus } from "../lib/format.js";
import { t } from "../lib/language.js";
import { countByStatus, findMatches, listOrders, storeCanAnswer } from "../lib/order-queries.js";
import { hrefTo, hrefWith, pageNumberIn } from "../lib/route.js";
import { backOffice, system } from "../lib/server.js";
import { linkButton, numberedPager, segmented } from "../ui/controls.js";
import { pageHeader, plainCard, stack } from "../ui/layout.js";
import { orderTable } from "../ui/order-table.js";
import { region } from "../ui/region.js";
import { backOfficeOff, emptyState, notice, retentionNotice } from "../ui/states.js";
import { exportControls } from "./order-export.js";
import { filterControls, filterIn, sortingIn } from "./order-filters.js";

/** @import { Match } from "../lib/order-queries.js" */
/** @import { Query } from "../lib/query.js" */
/** @import { View } from "../lib/route.js" */
/** @typedef {NonNullable<Awaited<ReturnType<typeof loadListing>>>} Listing */
/** @typedef {Awaited<ReturnType<typeof loadSearch>>} Found */

const PAGE_SIZE = 25;
/** The back office's limit. */
const DEEPEST_ROW = 100_000;

/**
 * @param {View} view
 * @param {Query} filter
 */
async function loadListing({ params, signal }, filter) {
  const status = params.get("status");
  const query = { ...filter, ...sortingIn(params), status };
  const fromStore = storeCanAnswer(query);
  if (!fromStore && !backOffice) return null;
  // Counting can take longer than a page, so the page does not wait, and can do without.
  const counts = countByStatus(filter, fromStore, signal).catch(() => null);
  const number = pageNumberIn(params);
  const page = await listOrders({ ...query, limit: PAGE_SIZE, page: number }, signal);
  return { filter, status, fromStore, counts, number, page };
}

/**
 * @param {View} view
 * @param {string} text
 */
async function loadSearch({ params, signal }, text) {
  const { exact, words } = await findMatches(text, signal);
  const wanted = params.get("as");
  const best = exact.find(({ kind }) => kind === wanted) ?? exact[0];
  const match = best && wanted !== "text" ? best : ((await words) ?? best);
  return { text, exact, words, match };
}

/** @param {View} view */
async function loadResults(view) {
  const text = view.params.get("q");
  const found = text ? await loadSearch(view, text) : null;
  const isListed = found ? found.match && !found.match.order : true;
  const filter = { ...filterIn(view.params), ...found?.match?.filter };
  return { found, listing: isListed ? await loadListing(view, filter) : null };
}

/**
 * @param {Map<string, number>} counts
 * @param {string | null} status none for all
 */
function countOf(counts, status) {
  return status ? (counts.get(status) ?? 0) : [...counts.values()].reduce((a, b) => a + b, 0);
}

/**
 * @param {View} view
 * @param {Listing} listing
 */
function statusTabs(view, { status: chosen, counts }) {
  const tabs = [null, ...system.lifecycle.statuses.map(({ name }) => name)].map((status) => {
    const count = h("span", { class: "count" });
    counts.then((known) => known && fill(count, formatNumber(countOf(known, status))));
    const attributes = {
      href: hrefWith(view, { status }),
      "aria-current": status === chosen && "true",
      "data-key": `status:${status ?? ""}`,
    };
    return h("a", attributes, status ? formatStatus(status) : t.all, " ", count);
  });
  return h("nav", { class: "tabs scrolls", "aria-label": t.status }, tabs);
}

/**
 * @param {View} view
 * @param {Listing} listing
 */
function listedOrders(view, { status, fromStore, counts, number, page }) {
  if (!page.data.length) {
    if (!view.params.toString()) return emptyState(t.noOrdersYet, t.noOrdersYetAdvice);
    return emptyState(t.noOrders, t.noOrdersAdvice, linkButton(t.allOrders, hrefTo("orders")));
  }
  const skipped = (number - 1) * PAGE_SIZE;
  const range = `${formatNumber(skipped + 1)}–${formatNumber(skipped + page.data.length)}`;
  const summary = h("span", {}, range);
  counts.then((known) => known && fill(summary, t.rangeOf(range, countOf(known, status))));
  const hasMore = Boolean(page.next_cursor);
  const isDeepest = hasMore && !fromStore && (number + 1) * PAGE_SIZE > DEEPEST_ROW;
  return [
    orderTable(page.data),
    numberedPager(
      view,
      [summary, isDeepest && ` · ${t.deepestPage}`],
      number,
      hasMore && !isDeepest,
    ),
  ];
}

/**
 * @param {View} view
 * @param {Found} found
 * @param {Match} chosen
 */
function matchBar(view, { text, exact, words }, chosen) {
  const picker = h("div");
  const offer = (/** @type {Match[]} */ matches) => {
    const choices = matches.map(({ kind }) => ({ value: kind, label: t.matchKinds[kind] }));
    const links = segmented(view, { param: "as", label: t.matches, choices, chosen: chosen.kind });
    keepingFocus(picker, () => fill(picker, links));
  };
  offer([...new Set([...exact, chosen])]);
  words.then((match) => match && offer([...exact, match]));
  return h(
    "div",
    { class: "matches" },
    h("span", {}, t.foundAs(text)),
    picker,
    chosen.kind === "party" && h("a", { href: hrefTo("accounts", text) }, t.openAccount),
  );
}

/** @param {View} view */
export function ordersPage(view) {
  const exports = h("div", { class: "actions" });
  const filters = filterControls(view);

  const results = region(view.signal, {
    name: "orders",
    lines: 12,
    load: () => loadResults(view),
    render({ found, listing }) {
      const match = found?.match;
      if (found && !match) {
        const advice = backOffice ? t.noMatchAdvice : t.noMatchWithoutBackOffice;
        return stack(retentionNotice(), plainCard(emptyState(t.noMatch(found.text), advice)));
      }
      const bar = found && match && matchBar(view, found, match);
      if (match?.order) return stack(bar, plainCard(orderTable([match.order])));
      if (!listing) return stack(bar, plainCard(backOfficeOff()));
      fill(exports, backOffice && exportControls({ ...listing.filter, status: listing.status }));
      return stack(
        bar,
        retentionNotice(),
        plainCard(statusTabs(view, listing), listedOrders(view, listing)),
        !backOffice && notice(t.backOfficeOffAdvice),
      );
    },
  });

  return [
    pageHeader({ title: t.sections.orders, actions: [exports, filters.sorter, filters.toggle] }),
    filters.panel,
    filters.chips,
    results,
  ];
}
