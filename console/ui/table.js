import { h, holdsSelection } from "../lib/dom.js";
import { navigate } from "../lib/route.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {Child} title
 * @property {(row: Row) => Child} cell
 * @property {string} [style] classes: `number`, `narrow`, or `optional` to hide it on a phone
 * @property {"ascending" | "descending" | false} [sorted]
 */

/**
 * A click anywhere on a row is a shortcut; the keyboard uses the link that the row holds.
 * @param {HTMLElement} row
 * @param {string} href
 */
function openOnClick(row, href) {
  row.classList.add("opens");
  row.addEventListener("click", ({ target }) => {
    const isOnLink = target instanceof Element && target.closest("a");
    if (!isOnLink && !holdsSelection(row)) navigate(href);
  });
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 * @param {{opens?: (row: Row) => string, style?: string}} [options]
 */
export function table(rows, columns, { opens, style } = {}) {
  const headings = columns.map((column) =>
    h("th", { scope: "col", class: column.style, "aria-sort": column.sorted }, column.title),
  );
  const body = rows.map((row) => {
    const cells = columns.map((column) => h("td", { class: column.style }, column.cell(row)));
    const element = h("tr", {}, cells);
    if (opens) openOnClick(element, opens(row));
    return element;
  });
  return h(
    "div",
    { class: "scrolls" },
    h("table", { class: style }, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, body)),
  );
}
