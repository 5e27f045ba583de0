/** Slow work is repeated less often, so that an open tab never keeps the server busy. */
const REST_FOR_WORK = 5;
const LONGEST_REST = 120_000;

/**
 * Waits for so long, and then until the tab is visible.
 * @param {number} milliseconds
 */
export async function rest(milliseconds) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  while (document.hidden) {
    await new Promise((resolve) => {
      document.addEventListener("visibilitychange", resolve, { once: true });
    });
  }
}

/**
 * Does `work` now, and then again and again while the tab is visible.
 * @param {() => Promise<void>} work
 * @param {number} every milliseconds
 * @param {AbortSignal} signal
 */
export async function repeat(work, every, signal) {
  while (!signal.aborted) {
    const started = performance.now();
    await work();
    const earned = REST_FOR_WORK * (performance.now() - started);
    await rest(Math.max(every, Math.min(earned, LONGEST_REST)));
  }
}

/**
 * Shares one answer among a page's parts. A failure or an empty answer is asked for again.
 * @template T
 * @param {() => Promise<T>} load
 */
export function shared(load) {
  /** @type {Promise<T> | undefined} */
  let answer;
  return async () => {
    let value;
    try {
      value = await (answer ??= load());
      return value;
    } finally {
      if (!value) answer = undefined;
    }
  };
}
