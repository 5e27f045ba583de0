const SVG = "http://www.w3.org/2000/svg";

/** Strokes on a grid of 20 by 20. */
const PATHS = {
  overview: "M3 3v14h14M6.5 12.5l3-4 3 2.5 4-5.5",
  orders: "M5 2.5h10v15l-2.5-1.5-2.5 1.5-2.5-1.5-2.5 1.5zM8 7h4M8 10.5h4",
  accounts: "M10 3a3.2 3.2 0 1 0 0 6.4 3.2 3.2 0 0 0 0-6.4zM4 17c0-6 12-6 12 0",
  counters: "M8 3 6 17M14 3l-2 14M3.5 7.5H17M3 12.5h13.5",
  boards: "M7.5 17V4h5v13M7.5 9h-5v8h15v-5.5h-5",
  imports: "M10 13V3M6.5 6.5 10 3l3.5 3.5M3 12v5h14v-5",
  system: "M3 3.5h14v5H3zM3 11.5h14v5H3zM6 6h.1M6 14h.1",
  search: "M9 3.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM13 13l4 4",
  filter: "M3 5h14M6 10h8M8.5 15h3",
  download: "M10 3v10M6.5 9.5 10 13l3.5-3.5M4 17h12",
  signOut: "M8 3.5H4v13h4M8.5 10H17M13.5 6.5 17 10l-3.5 3.5",
  close: "M6 6l8 8M14 6l-8 8",
  moon: "M16.5 12A7 7 0 1 1 8 3.5a6.3 6.3 0 0 0 8.5 8.5z",
  sun:
    "M10 7a3 3 0 1 0 0 6 3 3 0 0 0 0-6zM10 2v2M10 16v2M2 10h2M16 10h2" +
    "M4.5 4.5l1.2 1.2M14.3 14.3l1.2 1.2M4.5 15.5l1.2-1.2M14.3 5.7l1.2-1.2",
  empty: "M3 11l2.5-7h9l2.5 7v5H3zM3 11h4l1 2h4l1-2h4",
  warning: "M10 3l8 14H2zM10 8.5v3.5M10 14.5v.1",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
