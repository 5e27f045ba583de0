import { expect, test } from "./support/fixtures.js";
import {
  address,
  button,
  card,
  column,
  fact,
  link,
  rows,
  searchFor,
  tabs,
} from "./support/page.js";
import { ANN, BOB, COIN, order, refOf } from "./support/shop.js";

test("the system page shows the copy, verifies, and sets the zone", async ({ page, server }) => {
  await server.createOrders([order({ created_at: "2025-01-01T00:00:00Z" })]);
  await server.untilCopyHolds(1);
  await page.goto(address("system"));
  await expect(fact(card(page, "Server"), "Store")).toHaveText("embedded");
  await expect(fact(card(page, "Back office"), "Status")).toHaveText("Caught up");
  await expect(fact(card(page, "Back office"), "Orders")).toHaveText("1");
  await expect(rows(card(page, "Lifecycle"))).toHaveCount(7);

  await expect(card(page, "Last verify")).toContainText("No verify on record");
  await button(page, "Verify now").click();
  await expect(column(card(page, "Last verify"), 2)).toHaveText(["No differences"]);
  await expect(column(card(page, "Last verify"), 3)).toHaveText(["1"]);

  await page.getByLabel("Show times in").selectOption({ index: 1 });
  await link(page, "Orders").click();
  await expect(column(page, 7)).toHaveText(["Jan 1, 2025, 05:45"]);
});

test.describe("when a request fails", () => {
  test.use({ expectedFailure: /400|net::ERR_/ });

  test("a lost connection marks live figures as old until it is back", async ({ page, server }) => {
    await server.createOrders([order()]);
    await server.untilCopyHolds(1);
    await page.goto("/");
    await expect(fact(page, "Revenue")).toHaveText(`10.10 ${COIN}`);
    await page.context().setOffline(true);
    await expect(page.getByText("This may be out of date").first()).toBeVisible();
    await expect(fact(page, "Revenue")).toHaveText(`10.10 ${COIN}`);
    await server.createOrders([order()]);
    await page.context().setOffline(false);
    await expect(fact(page, "Revenue")).toHaveText(`20.20 ${COIN}`);
    await expect(page.getByRole("alert")).toHaveCount(0);
  });

  test("a page can be tried again, and a bad link says what is wrong", async ({ page, server }) => {
    await server.createOrders([order({ ref: refOf(1) })]);
    await page.goto(address("orders", "", { min_amount: "lots" }));
    await expect(page.getByRole("alert")).toContainText("min_amount");

    await page.context().setOffline(true);
    await searchFor(page, ANN);
    await expect(page.getByRole("alert")).toContainText("The server did not answer.");
    await page.context().setOffline(false);
    await button(page, "Try again").click();
    await expect(column(page, 1)).toHaveText([refOf(1)]);
  });
});

test.describe("without a back office", () => {
  test.use({ flags: ["--no-backoffice"], expectedFailure: /400/ });

  test("orders are still found, and what is missing is explained", async ({ page, shop }) => {
    for (const section of ["overview", "orders", "accounts", "system"]) {
      await page.goto(address(section));
      await expect(page).toHaveTitle(new RegExp(section, "i"));
      await expect(page.getByText("The back office is off")).toBeVisible();
    }
    await searchFor(page, shop.idOf(4));
    await expect(column(page, 1)).toHaveText([refOf(4)]);
    await searchFor(page, BOB);
    await expect(column(page, 1)).toHaveText([31, 32].map(refOf));
    await expect(tabs(page).first()).toHaveText("All 2");
    await expect(link(page, "Export as CSV")).toHaveCount(0);
    await searchFor(page, "mug");
    await expect(page.getByText("a ref or a party must be exact")).toBeVisible();
  });

  test("one in its own process serves the whole console", async ({ page, server, shop }) => {
    const url = await server.startBackOffice();
    await page.goto(url);
    await expect(fact(page, "Revenue")).toHaveText(`302.20 ${COIN}`);
    await page.goto(url + address("orders", shop.idOf(3)));
    await button(page, "Change status").click();
    await button(page, "Confirm").click();
    await expect(fact(page, "Settled")).toHaveText(`3.10 ${COIN}`);
  });
});

test.describe("on a sharded store", () => {
  test.use({ isSharded: true, flags: ["--shards", "4", "--verify-changes-every", "1s"] });

  test("the system page shows the databases and the checks", async ({ page, server }) => {
    await server.createOrders([order()]);
    await page.goto((await server.startBackOffice()) + address("system"));
    await expect(column(card(page, "Databases"), 2)).toHaveText(["Healthy", "Healthy"]);
    await expect(column(card(page, "Databases"), 3)).toHaveText(["2", "2"]);
    await expect(rows(card(page, "Last verify"))).toHaveCount(1);
    await button(page, "Verify now").click();
    await expect(column(card(page, "Last verify"), 2)).toHaveText(Array(2).fill("No differences"));
  });
});

test.describe("with a window of recent orders", () => {
  test.use({ flags: ["--backoffice-window", "10d"] });

  test("reports say where they start, and a party's list is whole", async ({ page, server }) => {
    const old = order({ ref: "old", created_at: "2020-01-01T00:00:00Z" });
    await server.createOrders([old, order({ ref: "new" })]);
    await server.untilCopyHolds(1);
    await page.goto("/");
    await expect(fact(page, "Orders")).toHaveText("1");
    await expect(page.getByText("cover orders since")).toBeVisible();
    await link(page, "All orders").click();
    await expect(page.getByText("1–1 of 1")).toBeVisible();
    await searchFor(page, ANN);
    await expect(column(page, 1)).toHaveText(["new", "old"]);
  });
});
