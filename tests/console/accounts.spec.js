import { expect, test } from "./support/fixtures.js";
import {
  address,
  button,
  card,
  column,
  heading,
  isPainted,
  link,
  points,
  rows,
} from "./support/page.js";
import { ANN, BOB, COIN, HUGE_SHOWN, order, SHOP, STALL } from "./support/shop.js";

test("an account has a balance for each symbol, and lines that lead to orders", async ({
  page,
  shop,
}) => {
  await page.goto(address("accounts"));
  await expect(column(card(page, "Top buyers"), 1)).toHaveText([ANN, BOB]);
  await link(card(page, "Top sellers"), STALL).click();

  const balances = page.getByRole("navigation", { name: "Balances" }).getByRole("link");
  await expect(balances).toHaveText([`XAU ${HUGE_SHOWN}`, `${COIN} 0.20`]);
  await expect(column(card(page, "Statement"), 4)).toHaveText(["+0.20"]);
  await expect(points(page).first()).toContainText(`: 0 ${COIN}`);
  await expect(points(page).last()).toContainText(`: 0.20 ${COIN}`);
  await expect.poll(() => isPainted(card(page, "Balance"))).toBe(true);

  await balances.first().click();
  await expect(column(page, 5)).toHaveText([HUGE_SHOWN]);
  await expect(column(page, 3)).toHaveText([BOB]);
  await column(page, 2).click();
  await expect(heading(page)).toHaveText(`Order ${shop.idOf(32)}`);
  await page.goBack();
  await link(page, "View orders").click();
  await expect(page.getByText("1–2 of 2")).toBeVisible();
});

test("a statement has pages and dates", async ({ page, server }) => {
  const days = Array.from({ length: 28 }, (_, index) => String(index + 1).padStart(2, "0"));
  await server.createOrders(
    days.map((day) => order({ amount: "1", created_at: `2025-02-${day}T12:00:00Z` })),
  );
  await page.goto(address("accounts"));
  await page.getByLabel("Buyer or seller").fill(SHOP);
  await button(page, "Open account").click();
  await expect(link(page, `${COIN} 28`)).toBeVisible();
  await expect(rows(page)).toHaveCount(25);
  await link(page, "Next").click();
  await expect(column(page, 5)).toHaveText(["3", "2", "1"]);

  await page.getByLabel("From").fill("2025-02-10");
  await page.getByLabel("Through").fill("2025-02-11");
  await button(page, "Apply").click();
  await expect(column(page, 5)).toHaveText(["11", "10"]);
  await expect(points(page).first()).toHaveText(`Feb 10, 2025, 12:00:00: 9 ${COIN}`);
});

test("an unused name is empty, and one that no URL can hold says so", async ({ page, server }) => {
  await page.goto(address("accounts", ANN));
  await expect(card(page, "Statement")).toContainText("No entries");
  await server.createOrders([order({ buyer: ".." })]);
  await page.goto(address("orders", "", { buyer: ".." }));
  await link(page, "..").click();
  await expect(page.getByRole("alert")).toContainText(["A browser cannot ask for the name “..”"]);
  await link(page, "View orders").click();
  await expect(column(page, 4)).toHaveText([".."]);
});
