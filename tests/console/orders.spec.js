import { readFile } from "node:fs/promises";

import { expect, test } from "./support/fixtures.js";
import {
  address,
  cells,
  column,
  filterBy,
  heading,
  link,
  rows,
  searchFor,
  tabs,
} from "./support/page.js";
import { ANN, awkward, BOB, COIN, HUGE_SHOWN, MUG, order, refOf, SHOP } from "./support/shop.js";

test("tabs count, pages turn, and Back retraces them", async ({ page, shop }) => {
  await page.goto(address("orders"));
  await expect(tabs(page)).toContainText(["All 32", "Pending 10", "Paid 22", "Shipped 0"]);
  await expect(cells(rows(page).first())).toContainText([
    refOf(1),
    `1.10 ${COIN}`,
    "Paid",
    ANN,
    SHOP,
    MUG.name,
  ]);
  await expect(page.getByText("1–25 of 32")).toBeVisible();

  await link(page, "Next").click();
  await expect(page.getByText("26–32 of 32")).toBeVisible();
  await expect(link(page, "Next")).toBeDisabled();
  await expect(column(page, 2).last()).toHaveText(`${HUGE_SHOWN} XAU`);

  await link(page, "Pending 10").click();
  await expect(column(page, 3)).toHaveText(Array(10).fill("Pending"));
  await column(page, 2).first().click();
  await expect(heading(page)).toHaveText(`Order ${shop.idOf(3)}`);

  await page.goBack();
  await expect(page.getByText("1–10 of 10")).toBeVisible();
  await page.goBack();
  await expect(page.getByText("26–32 of 32")).toBeVisible();
});

test("filters and sorting are in the link, and come off one by one", async ({ page, shop }) => {
  await page.goto(address("orders"));
  await filterBy(page, {
    Seller: SHOP,
    Symbol: COIN,
    Type: awkward("type"),
    SKU: MUG.sku,
    "Least amount": "4",
    "Greatest amount": "6.5",
  });
  await expect(column(page, 1)).toHaveText([4, 5, 6].map(refOf));
  await page.getByLabel("Sort").selectOption("Largest in each symbol");
  await page.reload();
  await expect(column(page, 1)).toHaveText([6, 5, 4].map(refOf));
  await expect(tabs(page)).toContainText(["All 3", "Pending 1", "Paid 2"]);

  await link(page, "Remove filter: Greatest amount").click();
  await expect(link(page, refOf(30))).toHaveAttribute("href", `#/orders/${shop.idOf(30)}`);
  await filterBy(page, { Buyer: BOB });
  await expect(page.getByText("No orders match")).toBeVisible();
});

test("the largest orders are those of each symbol", async ({ page, server }) => {
  const amounts = [
    ["JPY", "500"],
    ["GBP", "7"],
    ["JPY", "8"],
    ["GBP", "90"],
  ];
  await server.createOrders(
    amounts.map(([symbol, amount]) => order({ ref: symbol + amount, symbol, amount })),
  );
  await server.untilCopyHolds(amounts.length);
  await page.goto(address("orders", "", { sort: "largest" }));
  await expect(column(page, 1)).toHaveText(["GBP90", "GBP7", "JPY500", "JPY8"]);
});

test("one box finds an id, a ref, a party or words", async ({ page, server, shop }) => {
  const matches = page.getByRole("navigation", { name: "Matches" }).getByRole("link");
  await page.goto(address("system"));
  await searchFor(page, refOf(7));
  await expect(matches).toHaveText(["Ref", "Text"]);
  await expect(column(page, 1)).toHaveText([refOf(7)]);

  await searchFor(page, BOB);
  await expect(matches).toHaveText(["Party"]);
  await expect(column(page, 1)).toHaveText([31, 32].map(refOf));

  await searchFor(page, "耳机");
  await expect(column(page, 1)).toHaveText([refOf(31)]);

  await searchFor(page, awkward("nobody"));
  await expect(page.getByText(`Nothing matches “${awkward("nobody")}”`)).toBeVisible();

  const id = shop.idOf(5);
  await server.createOrders([order({ buyer: id, ref: "by a number" })]);
  await searchFor(page, id);
  await expect(column(page, 1)).toHaveText([refOf(5)]);
  await link(page, "Party").click();
  await expect(column(page, 1)).toHaveText(["by a number"]);
  await link(page, "Open account").click();
  await expect(heading(page)).toHaveText(id);
  await page.goBack();
  await expect(page.getByRole("searchbox")).toHaveValue(id);
});

test("an exact match does not wait for a slow text search", async ({ page, shop }) => {
  const matches = page.getByRole("navigation", { name: "Matches" }).getByRole("link");
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route("**/v1/search?*", (route) => released.then(() => route.continue()));
  await page.goto(address("orders", "", { q: refOf(7) }));
  await expect(link(page, refOf(7))).toHaveAttribute("href", `#/orders/${shop.idOf(7)}`);
  await expect(matches).toHaveText(["Ref"]);
  release();
  await link(page, "Text").click();
  await expect(link(page, "Text")).toHaveAttribute("aria-current", "true");
  await expect(link(page, refOf(7))).toBeVisible();
});

test("an export holds what the list shows, on all its pages", async ({ page, shop }) => {
  async function download(name) {
    const [file] = await Promise.all([page.waitForEvent("download"), link(page, name).click()]);
    return (await readFile(await file.path(), "utf8")).trim().split("\n");
  }
  await page.goto(address("orders", "", { buyer: ANN }));
  expect(await download("Export as JSONL")).toHaveLength(30);

  await link(page, "Pending 10").click();
  await expect(rows(page)).toHaveCount(10);
  const ids = (await download("Export as JSONL")).map((line) => JSON.parse(line).id);
  const pending = Array.from({ length: 10 }, (_, index) => shop.idOf(3 * (index + 1)));
  expect(ids.sort()).toEqual(pending.sort());
  const [header, ...lines] = await download("Export as CSV");
  expect(header).toContain("amount");
  expect(lines.filter((line) => line.includes("pending"))).toHaveLength(10);
});
