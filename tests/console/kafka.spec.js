import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { expect, test as base } from "./support/fixtures.js";
import { address, card, fact } from "./support/page.js";
import { order } from "./support/shop.js";

const BROKER = fileURLToPath(new URL("../e2e/kafka_broker.py", import.meta.url));

const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from it
  async broker({}, use) {
    const holder = spawn("/usr/bin/python3", ["-B", BROKER], {
      stdio: ["pipe", "pipe", "inherit"],
    });
    const [address] = await once(createInterface({ input: holder.stdout }), "line");
    await use(address);
    holder.stdin.end();
    await once(holder, "close");
  },
  flags: ({ broker }, use) => use(["--kafka", broker, "--kafka-in", "in", "--kafka-out", "out"]),
});

test("both topics show their lag, and dead letters are counted", async ({ page, broker }) => {
  test.slow();
  await page.goto(address("system"));
  const [from, to] = [card(page, "From Kafka"), card(page, "To Kafka")];
  await expect(fact(from, "Problem")).toContainText("Unknown topic");

  const input = `${JSON.stringify(order({}))}\npoison\n`;
  execFileSync("kcat", ["-P", "-b", broker, "-t", "in"], { input });
  await expect(fact(from, "Dead letters")).toHaveText("1", { timeout: 60_000 });
  await expect(fact(from, "The latest of them")).toContainText("invalid_json");
  await expect(fact(from, "Messages waiting")).toHaveText("0");
  await expect(fact(to, "Messages since the start")).toHaveText("1");
  await expect(fact(to, "Lag")).toBeVisible();
});
