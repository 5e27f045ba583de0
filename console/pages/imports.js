import { get, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { formatNumber } from "../lib/format.js";
import { t } from "../lib/language.js";
import { hasRole } from "../lib/server.js";
import { button, cursorPager, field, input } from "../ui/controls.js";
import { confirmDialog } from "../ui/dialog.js";
import { card, facts, figures, pageHeader, plainCard, stack } from "../ui/layout.js";
import { region } from "../ui/region.js";
import { describeError, emptyState, notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";
import { badge, money, time } from "../ui/values.js";

/** @import { View } from "../lib/route.js" */
/** @import { Job, Page } from "../lib/types.js" */
/** @import { Tone } from "../ui/values.js" */

const LIVE_EVERY = 1000;
const PAGE_SIZE = 10;
const MOST_TOTALS = 12;

/** @type {Record<Job["state"], Tone>} */
const TONES = {
  running: "active",
  paused: "waiting",
  stopped: "bad",
  cancelled: "neutral",
  done: "good",
};
const TALLIES = /** @type {const} */ (["created", "exists", "updated", "rejected", "skipped"]);
const PACE = /** @type {const} */ ([
  { name: "batch", min: 1, max: 10_000 },
  { name: "writers", min: 1, max: 256 },
  { name: "rate", min: 0, max: 1_000_000_000 },
]);

/**
 * @param {Job} job
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} reload
 */
function controls(job, signal, reload) {
  if (job.state === "done" || job.state === "cancelled" || !hasRole("write")) return null;
  const path = `/v1/imports/${job.id}`;
  const toggle = job.state === "paused" ? "resume" : "pause";

  async function pauseOrResume() {
    await send("POST", `${path}/${toggle}`).catch((error) => toast(describeError(error)));
    await reload();
  }

  const askForPace = () =>
    confirmDialog(signal, {
      title: t.changePace,
      content: PACE.map(({ name, min, max }) =>
        field(
          t.paceFields[name],
          input(name, job[name], { type: "number", required: true, min, max }),
        ),
      ),
      action: t.apply,
      reload,
      async act(values) {
        const pace = PACE.map(({ name }) => [name, Number(values[name])]);
        await send("PATCH", path, Object.fromEntries(pace));
        return t.paceChanged;
      },
    });

  const askToCancel = () =>
    confirmDialog(signal, {
      title: t.cancelImport,
      content: h("p", {}, t.cancelImportEffect),
      action: t.cancelImport,
      isDestructive: true,
      reload,
      act: () => send("POST", `${path}/cancel`).then(() => t.importCancelled),
    });

  return [
    button(t[toggle], pauseOrResume, { "data-key": `toggle:${job.id}` }),
    button(t.changePace, askForPace, { "data-key": `pace:${job.id}` }),
    button(t.cancelImport, askToCancel, { "data-key": `cancel:${job.id}` }),
  ];
}

/** @param {Job} job */
function progress({ state, rows, total_rows }) {
  const share = total_rows ? Math.min(rows / total_rows, 1) : Number(state === "done");
  return h(
    "div",
    { class: "progress" },
    badge(t.jobStates[state], TONES[state]),
    h("span", {}, t.rowsDone(formatNumber(rows), formatNumber(total_rows))),
    h("strong", {}, `${Math.floor(share * 100)}%`),
    h("progress", { value: share, class: TONES[state], "aria-label": t.progress }),
  );
}

/** @param {Record<string, string>} bySymbol */
function totals(bySymbol) {
  const all = Object.entries(bySymbol);
  const shown = all.slice(0, MOST_TOTALS).map(([symbol, total]) => money(total, symbol));
  return all.length > 0 && h("span", { class: "list" }, shown, all.length > MOST_TOTALS && "…");
}

/**
 * @param {Job} job
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} reload
 */
function jobCard(job, signal, reload) {
  const [file = job.id] = job.files;
  const content = [
    progress(job),
    job.error && notice(job.error, "warning"),
    job.state === "stopped" && notice(t.stoppedAdvice),
    figures(TALLIES.map((name) => [t.tallies[name], formatNumber(job[name])])),
    facts([
      [t.totals, totals(job.totals)],
      [t.settled, totals(job.settled)],
      [t.pace, t.describePace(job.batch, job.writers, job.rate)],
      [t.workers, job.workers.join(", ")],
      [t.started, time(job.started_at)],
      [t.id, job.id],
    ]),
  ];
  const title = job.file_count > 1 ? t.andMore(file, job.file_count - 1) : file;
  return card(title, h("div", { class: "job" }, content), controls(job, signal, reload));
}

/** @param {View} view */
export function importsPage(view) {
  const { params, signal } = view;
  const content = region(signal, {
    name: "imports",
    every: LIVE_EVERY,
    /** @returns {Promise<Page<Job>>} */
    load: () => get("/v1/imports", { limit: PAGE_SIZE, cursor: params.get("cursor") }, signal),
    render({ data, next_cursor }, reload) {
      if (!data.length) return plainCard(emptyState(t.noImports, t.noImportsAdvice));
      const cards = data.map((job) => jobCard(job, signal, reload));
      return stack(cards, cursorPager(view, next_cursor));
    },
  });
  return [pageHeader({ title: t.sections.imports }), content];
}
