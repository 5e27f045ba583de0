// Changing an order's status, refunding it and erasing its details. Each first says what it will do.

import { hasCode, send } from "../lib/api.js";
import { absolute, negate, sign, subtract } from "../lib/decimal.js";
import { fill, h } from "../lib/dom.js";
import { formatMoney, formatStatus } from "../lib/format.js";
import { t } from "../lib/language.js";
import { hasRole, statusNamed } from "../lib/server.js";
import { button, field, input, select } from "../ui/controls.js";
import { confirmDialog } from "../ui/dialog.js";

/** @import { Order } from "../lib/types.js" */

/**
 * @param {{buyer: string, seller: string, symbol: string}} parties
 * @param {string} change of what is settled
 */
function describeMovement({ buyer, seller, symbol }, change) {
  const amount = formatMoney(absolute(change), symbol);
  return sign(change) > 0
    ? t.moneyMoves(amount, buyer, seller)
    : t.moneyMoves(amount, seller, buyer);
}

/**
 * What a change of status moves: the order's own amount, and then its legs.
 * @param {Order} order
 * @param {string} name of the new status
 */
function describeStatusChange(order, name) {
  const settles = statusNamed(name)?.settles;
  const own = { ...order, refundable: true };
  const legs = (order.legs ?? []).map((leg) => ({ ...leg, buyer: leg.from, seller: leg.to }));
  const movements = [own, ...legs].flatMap((part) => {
    const stays = !part.refundable && (sign(part.settled) !== 0 || name === "refunded");
    const settled = settles || stays ? subtract(part.amount, part.refunded) : "0";
    const change = subtract(settled, part.settled);
    return sign(change) === 0 ? [] : [describeMovement(part, change)];
  });
  return movements.join(" ") || t.noMoneyMoves;
}

/**
 * @param {Order} order
 * @param {string[]} statuses
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} reload
 */
function askForStatus(order, statuses, signal, reload) {
  const effect = h("p", { class: "effect", "aria-live": "polite" });
  const showEffect = (/** @type {string} */ name) => {
    const status = statusNamed(name);
    const isFinal = status?.next.length === 0;
    const releases = order.history.at(-1)?.holds && (status?.settles || isFinal);
    fill(
      effect,
      describeStatusChange(order, name),
      releases && ` ${t.holdIsReleased}`,
      isFinal && ` ${t.statusIsFinal}`,
    );
  };
  const [first = ""] = statuses;
  showEffect(first);
  const choices = statuses.map((value) => ({ value, label: formatStatus(value) }));

  confirmDialog(signal, {
    title: t.changeStatus,
    content: [field(t.newStatus, select({ name: "status" }, choices, first, showEffect)), effect],
    action: t.confirm,
    reload,
    async act({ status = "" }) {
      await send("PATCH", `/v1/orders/${order.id}`, { status, if_version: order.version });
      return t.statusIsNow(formatStatus(status));
    },
  });
}

/**
 * Only the last refund reverses the legs.
 * @param {Order} order
 * @param {string} amount
 */
function describeRefund(order, amount) {
  if (sign(subtract(order.settled, amount)) === 0) return describeStatusChange(order, "refunded");
  const movement = describeMovement(order, negate(amount));
  return order.legs ? `${movement} ${t.legsStay}` : movement;
}

/** `crypto.randomUUID` is missing from pages served over plain HTTP. */
function newRefundRef() {
  const bytes = [...crypto.getRandomValues(new Uint8Array(12))];
  return `console-${bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

/**
 * The refunds that have had no answer yet, by order. They outlive their dialogs.
 * @type {Map<string, {ref: string, if_version: number}>}
 */
const refundsInFlight = new Map();

/**
 * @param {Order} order
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} reload
 */
function askForRefund(order, signal, reload) {
  // Every attempt has the same ref, so it refunds only once. The version keeps it from adding to a
  // refund that this page has not shown.
  const attempt = refundsInFlight.get(order.id) ?? {
    ref: newRefundRef(),
    if_version: order.version,
  };
  const amountInput = input("amount", "", { inputmode: "decimal", required: true });
  const effect = h("p", { class: "effect", "aria-live": "polite" });
  const check = () => {
    const amount = amountInput.value.trim();
    const isValid =
      /^\d+(\.\d+)?$/.test(amount) &&
      sign(amount) > 0 &&
      sign(subtract(order.settled, amount)) >= 0;
    const problem = isValid ? "" : t.refundRange(formatMoney(order.settled, order.symbol));
    amountInput.setCustomValidity(problem);
    fill(effect, problem || `${describeRefund(order, amount)} ${t.cannotBeUndone}`);
  };
  amountInput.addEventListener("input", check);
  check();
  const enterAll = () => {
    amountInput.value = order.settled;
    amountInput.focus();
    check();
  };

  confirmDialog(signal, {
    title: t.refundOrder,
    content: [
      field(t.amountIn(order.symbol), amountInput),
      h("div", {}, button(t.refundAll, enterAll)),
      effect,
    ],
    action: t.refund,
    isDestructive: true,
    reload,
    async act() {
      const amount = amountInput.value.trim();
      refundsInFlight.set(order.id, attempt);
      try {
        await send("POST", `/v1/orders/${order.id}/refunds`, { ...attempt, amount });
      } catch (error) {
        if (!hasCode(error, "unreachable", "outcome_unknown")) throw error;
        throw new Error(t.refundOutcomeUnknown, { cause: error });
      } finally {
        refundsInFlight.delete(order.id);
      }
      return t.refundOf(formatMoney(amount, order.symbol));
    },
  });
}

/**
 * @param {Order} order
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} reload
 */
function askToErase(order, signal, reload) {
  confirmDialog(signal, {
    title: t.eraseOrder,
    content: [h("p", {}, t.eraseEffect), h("p", { class: "effect" }, t.cannotBeUndone)],
    action: t.erase,
    isDestructive: true,
    reload,
    act: () => send("POST", `/v1/orders/${order.id}/erase`).then(() => t.erased),
  });
}

/**
 * @param {Order} order
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} reload
 */
export function orderActions(order, signal, reload) {
  if (!hasRole("write")) return null;
  const statuses = statusNamed(order.status)?.next ?? [];
  return [
    // Offered without details too, since an earlier version may have had some.
    hasRole("admin") &&
      button(t.erase, () => askToErase(order, signal, reload), { "data-key": "erase" }),
    sign(order.settled) > 0 &&
      button(t.refund, () => askForRefund(order, signal, reload), { "data-key": "refund" }),
    statuses.length > 0 &&
      button(t.changeStatus, () => askForStatus(order, statuses, signal, reload), {
        class: "button primary",
        "data-key": "change-status",
      }),
  ];
}
