import { fill, h } from "../lib/dom.js";
import { formatCompact } from "../lib/format.js";
import { onThemeChange, themeColour } from "../lib/theme.js";

/** @import { Chart, ChartDataset, ChartOptions } from "chart.js" */
/** @typedef {"line" | "steps" | "bars"} Shape */

/**
 * @typedef {object} Point
 * @property {string} label on the axis
 * @property {string} title in the tooltip
 * @property {string | number} value becomes a float, to be drawn
 * @property {string} text the exact value, to be read
 */

/**
 * @param {Shape} shape
 * @param {Point[]} points
 * @returns {ChartDataset<"bar" | "line">}
 */
function dataset(shape, points) {
  const data = points.map((point) => Number(point.value));
  const accent = themeColour("--chart");
  if (shape === "bars") {
    return { data, backgroundColor: accent, borderRadius: 2, maxBarThickness: 36 };
  }
  return {
    data,
    borderColor: accent,
    borderWidth: 2,
    backgroundColor: themeColour("--chart-fill"),
    fill: "origin",
    stepped: shape === "steps",
    pointRadius: points.length === 1 ? 4 : 0,
    pointBackgroundColor: accent,
  };
}

/**
 * @param {Shape} shape
 * @param {Point[]} points
 * @returns {ChartOptions<"bar" | "line">}
 */
function options(shape, points) {
  const font = { family: getComputedStyle(document.body).fontFamily, size: 11 };
  const ticks = { color: themeColour("--muted"), font };
  return {
    animation: false,
    maintainAspectRatio: false,
    interaction: { mode: "index", intersect: false },
    scales: {
      x: {
        grid: { display: false, drawBorder: false },
        ticks: { ...ticks, maxRotation: 0, autoSkipPadding: 28 },
      },
      y: {
        beginAtZero: true,
        grid: { color: themeColour("--line"), drawBorder: false, drawTicks: false },
        ticks: {
          ...ticks,
          padding: 8,
          maxTicksLimit: 5,
          precision: shape === "bars" ? 0 : undefined,
          callback: (value) => formatCompact(Number(value)),
        },
      },
    },
    plugins: {
      legend: { display: false },
      tooltip: {
        displayColors: false,
        padding: 10,
        callbacks: {
          title: ([item]) => points[item?.dataIndex ?? 0]?.title ?? "",
          label: (item) => points[item.dataIndex]?.text ?? "",
        },
      },
    },
  };
}

/**
 * Makes a chart that lasts as long as its page.
 * @param {Shape} shape
 * @param {AbortSignal} signal
 * @returns {(points: Point[]) => HTMLElement} draws other points, and gives the chart's element
 */
export function createChart(shape, signal) {
  const canvas = h("canvas");
  const element = h("div", { class: "chart" }, h("div", {}, canvas));
  /** @type {Chart<"bar" | "line"> | undefined} */
  let chart;
  /** @type {Point[]} */
  let shown = [];

  function paint() {
    /** @type {typeof Chart} */
    const ChartJs = Reflect.get(window, "Chart");
    const type = shape === "bars" ? "bar" : "line";
    const data = { labels: shown.map((point) => point.label), datasets: [dataset(shape, shown)] };
    chart ??= new ChartJs(canvas, { type, data, options: options(shape, shown) });
    chart.data = data;
    chart.options = options(shape, shown);
    chart.update();
  }

  onThemeChange(() => chart && paint(), signal);
  signal.addEventListener("abort", () => chart?.destroy());

  return (points) => {
    shown = points;
    // A screen reader reads a canvas's children in its place.
    const lines = points.map((point) => h("li", {}, `${point.title}: ${point.text}`));
    fill(canvas, h("ul", {}, lines));
    // By then the element is in the page, and has a size.
    queueMicrotask(() => signal.aborted || paint());
    return element;
  };
}
