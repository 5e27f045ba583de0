import { expect, test } from "./support/fixtures.js";
import { address, button, card, fact } from "./support/page.js";
import { SALES_FILE, startSlowImport } from "./support/shop.js";

const newestJob = async (server) => (await server.get("/v1/imports")).data[0];

test("an import appears, pauses, takes another pace and finishes", async ({ page, server }) => {
  await page.goto(address("imports"));
  await expect(page.getByText("No imports yet")).toBeVisible();
  const importer = startSlowImport(server);
  const job = card(page, SALES_FILE);
  await expect(job).toContainText("of 3,000 rows");

  await button(job, "Pause").press("Enter");
  await expect(button(job, "Resume")).toBeFocused();
  expect((await newestJob(server)).state).toBe("paused");

  await button(job, "Change pace").click();
  await page.getByLabel("Orders a batch").fill("500");
  await page.getByLabel("Orders a second").fill("0");
  await button(page, "Apply").click();
  await expect(fact(job, "Pace")).toHaveText("Batch 500 · writers 16 · no rate limit");

  await button(job, "Resume").click();
  await expect(job).toContainText("Done");
  await expect(job.getByRole("progressbar")).toHaveJSProperty("value", 1);
  await expect(fact(job, "Created")).toHaveText("3,000");
  await expect(fact(job, "Totals")).toHaveText("6,000 USD");
  await expect(fact(job, "Settled")).toHaveText("6,000 USD");
  await expect(job.getByRole("button")).toHaveCount(0);
  expect(await importer.exitStatus).toBe(0);
});

test("an import is cancelled only after a yes", async ({ page, server }) => {
  startSlowImport(server);
  await page.goto(address("imports"));
  const job = card(page, SALES_FILE);
  await button(job, "Cancel import").click();
  await button(page, "Close").click();
  expect((await newestJob(server)).state).not.toBe("cancelled");
  await button(job, "Cancel import").click();
  await button(page.getByRole("dialog"), "Cancel import").click();
  await expect(job).toContainText("Cancelled");
  expect((await newestJob(server)).state).toBe("cancelled");
});
