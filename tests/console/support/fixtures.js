import { test as base, expect } from "@playwright/test";

import { withDatabases } from "./databases.js";
import { Server } from "./server.js";
import { shopOrders } from "./shop.js";

export { expect };

export const test = base.extend({
  flags: [[], { option: true }],
  configuration: ["", { option: true }],
  /** Failed requests that a test causes on purpose, which the browser logs as errors. */
  expectedFailure: [null, { option: true }],
  isSharded: [false, { option: true }],

  storeFlags: ({ isSharded }, use) => (isSharded ? withDatabases(use) : use(["--data", "data"])),

  async server({ storeFlags, flags, configuration }, use) {
    const server = new Server();
    try {
      await server.start([...storeFlags, ...flags], configuration);
      await use(server);
    } finally {
      await server.remove();
    }
  },

  /** Stores the shop's orders, and gives the id of one by its number. */
  async shop({ server, flags }, use) {
    const ids = await server.createOrders(shopOrders());
    if (!flags.includes("--no-backoffice")) await server.untilCopyHolds(ids.length);
    await use({ idOf: (number) => ids[number - 1] });
  },

  baseURL: ({ server }, use) => use(server.url),

  /** Any test fails if a script throws, logs an error, opens an alert or calls another server. */
  async page({ page, server, expectedFailure }, use) {
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.stack));
    page.on("dialog", (dialog) => {
      problems.push(`an alert: ${dialog.message()}`);
      return dialog.dismiss();
    });
    page.on("request", (request) => {
      if (!server.origins.includes(new URL(request.url()).origin)) problems.push(request.url());
    });
    page.on("console", (message) => {
      const text = message.text();
      const isExpected = text.startsWith("Failed to load resource") && expectedFailure?.test(text);
      if (message.type() === "error" && !isExpected) {
        problems.push(`${text} ${message.location().url}`);
      }
    });
    await use(page);
    expect(problems).toEqual([]);
  },
});
