import { send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { formatBytes, formatDuration, formatNumber } from "../lib/format.js";
import { t } from "../lib/language.js";
import { prefer } from "../lib/preferences.js";
import { navigate } from "../lib/route.js";
import { hasRole, refresh, system } from "../lib/server.js";
import { zone, zonesOnOffer } from "../lib/time.js";
import { button, field, select } from "../ui/controls.js";
import { card, columns, facts, pageHeader, stack } from "../ui/layout.js";
import { region } from "../ui/region.js";
import { backOfficeOff, describeError, emptyState, notice } from "../ui/states.js";
import { table } from "../ui/table.js";
import { toast } from "../ui/toast.js";
import { badge, partyLink, statusBadge, time } from "../ui/values.js";

/** @import { View } from "../lib/route.js" */
/** @import { BackOffice, Database, Difference, LastVerify, System, Topic, Verification } from "../lib/types.js" */

const LIVE_EVERY = 2000;

/**
 * A verify can take minutes, so it is kept while the user looks at other pages.
 * @type {{isRunning: boolean, examples: Difference[], failure: string}}
 */
let verification = { isRunning: false, examples: [], failure: "" };

/** @param {() => Promise<void>} reload */
async function verify(reload) {
  if (verification.isRunning) return;
  verification = { isRunning: true, examples: [], failure: "" };
  reload();
  try {
    /** @type {Verification} */
    const { differences, examples } = await send("POST", "/internal/verify");
    verification = { isRunning: false, examples, failure: "" };
    toast(t.differences(differences));
  } catch (error) {
    verification = { isRunning: false, examples: [], failure: describeError(error) };
  }
  await reload();
}

/** @param {System} system */
function serverFacts({ store, counters, version, started_at, timezone }) {
  return facts([
    [t.status, store.problem ? badge(t.failing, "bad") : badge(t.healthy, "good")],
    [t.problem, store.problem],
    [t.store, store.kind],
    [t.sections.counters, counters],
    [t.version, version],
    [t.started, time(started_at)],
    [t.timeZone, timezone],
  ]);
}

/** @param {BackOffice} copy */
function backOfficeFacts({ problem, caught_up, lag_seconds, orders, disk_bytes, retained_from }) {
  // Under live writes the copy is always a moment behind.
  const isLive = caught_up || lag_seconds < 1;
  const progress = isLive ? badge(t.caughtUp, "good") : badge(t.catchingUp, "waiting");
  return facts([
    [t.status, problem ? badge(t.failing, "bad") : progress],
    [t.problem, problem],
    [t.lag, formatDuration(lag_seconds)],
    [t.orders, formatNumber(orders)],
    [t.disk, formatBytes(disk_bytes)],
    [t.keptSince, retained_from ? time(retained_from) : t.theFirstOrder],
  ]);
}

/** @param {Database[]} databases */
function databaseTable(databases) {
  return table(databases, [
    { title: t.database, cell: ({ address }) => address },
    {
      title: t.status,
      cell: ({ problem }) =>
        problem ? [badge(t.failing, "bad"), " ", problem] : badge(t.healthy, "good"),
      style: "wraps",
    },
    { title: t.shards, cell: ({ shards }) => formatNumber(shards.length), style: "number" },
    { title: t.relay, cell: ({ relay }) => relay ?? "—", style: "optional" },
    {
      title: t.lag,
      cell: ({ relay_lag_ms: lag }) => (lag === undefined ? "—" : formatDuration(lag / 1000)),
      style: "number",
    },
  ]);
}

/** @param {Topic} topic */
function topicCard(topic) {
  const { direction, problem, lag_messages: left, lag_ms: lag } = topic;
  return card(
    t.kafka[direction],
    facts([
      [t.topic, topic.topic],
      [t.status, problem ? badge(t.failing, "bad") : badge(t.healthy, "good")],
      [t.problem, problem],
      [t.lostMessages, topic.loss === problem ? null : topic.loss],
      [t.messagesWaiting, left === undefined ? null : formatNumber(left)],
      [t.lag, lag === undefined ? null : formatDuration(lag / 1000)],
      [t.publisher, topic.publisher],
      [t.messagesSinceStart, formatNumber(topic.messages)],
      [t.setAside[direction], formatNumber(topic.set_aside)],
      [t.latestSetAside, topic.last_set_aside],
    ]),
  );
}

/** @param {LastVerify} last */
function verdict({ differences, repaired }) {
  if (differences > 0 && repaired === differences) return badge(t.repaired(repaired), "good");
  return badge(t.differences(differences), differences ? "bad" : "good");
}

/**
 * @param {System} system
 * @param {() => Promise<void>} reload
 */
function verifyCard(system, reload) {
  const { isRunning, examples, failure } = verification;
  const checks = [
    { name: t.fullCheck, last: system.last_verify },
    { name: t.incrementalCheck, last: system.last_incremental_verify },
    { name: t.continuousCheck, last: system.continuous_verify },
  ].flatMap(({ name, last }) => (last ? [{ name, last }] : []));
  const outcome = checks.length
    ? table(checks, [
        { title: t.check, cell: ({ name }) => name },
        { title: t.result, cell: ({ last }) => verdict(last) },
        { title: t.ordersChecked, cell: ({ last }) => formatNumber(last.orders), style: "number" },
        { title: t.time, cell: ({ last }) => time(last.at), style: "optional" },
      ])
    : emptyState(t.neverVerified, t.verifyAdvice);
  const differences = examples.length > 0 && [
    notice(t.rebuildAdvice, "warning"),
    table(examples, [
      { title: t.type, cell: (example) => example.what },
      { title: t.account, cell: (example) => example.party && partyLink(example.party) },
      { title: t.problem, cell: (example) => example.description, style: "wraps" },
    ]),
  ];
  const run = button(isRunning ? t.verifying : t.verifyNow, () => verify(reload), {
    "aria-disabled": isRunning && "true",
    "data-key": "verify",
  });
  const content = [failure && notice(failure, "warning"), outcome, differences];
  return card(t.lastVerify, content, hasRole("admin") && run);
}

/** @param {System["lifecycle"]} lifecycle */
function lifecycleTable({ statuses }) {
  return table(statuses, [
    { title: t.status, cell: (status) => statusBadge(status.name) },
    { title: t.settles, cell: (status) => (status.settles ? t.yes : t.no) },
    {
      title: t.mayBecome,
      cell: ({ next }) => (next.length ? h("span", { class: "list" }, next.map(statusBadge)) : "—"),
      style: "wraps",
    },
  ]);
}

function zonePicker() {
  const choices = zonesOnOffer().map((name) => ({ value: name, label: name }));
  const picker = select({ name: "zone" }, choices, zone(), (name) => {
    prefer("zone", name === system.timezone ? "" : name);
    navigate(location.hash);
  });
  return h("div", { class: "inline-form" }, field(t.showTimesIn, picker));
}

/** @param {View} view */
export function systemPage({ signal }) {
  const content = region(signal, {
    name: "system",
    every: LIVE_EVERY,
    lines: 10,
    load: async () => ({ ...(await refresh()), verification }),
    render: ({ system, backOffice }, reload) =>
      stack(
        columns(
          card(t.server, serverFacts(system)),
          card(t.backOffice, backOffice ? backOfficeFacts(backOffice) : backOfficeOff()),
        ),
        system.store.databases.length > 0 &&
          card(t.databases, databaseTable(system.store.databases)),
        system.kafka.length > 0 && columns(...system.kafka.map(topicCard)),
        verifyCard(system, reload),
        card(t.lifecycle, lifecycleTable(system.lifecycle)),
      ),
  });
  return [pageHeader({ title: t.sections.system, actions: zonePicker() }), content];
}
