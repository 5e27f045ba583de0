import { expect, test } from "./support/fixtures.js";
import {
  address,
  button,
  card,
  cells,
  column,
  fact,
  heading,
  isPainted,
  link,
  points,
  rows,
} from "./support/page.js";
import {
  ANN,
  awkward,
  BOB,
  countViews,
  player,
  PLAYERS,
  rankPlayers,
  SCORE,
  VIEWS,
} from "./support/shop.js";

test("a counter has totals, a live chart and top members", async ({ page, server }) => {
  await countViews(server);
  await server.post("/v1/counters", { increments: [{ name: "." }] });
  await page.goto(address("counters"));
  await expect(cells(rows(page))).toHaveText([".", "—", VIEWS, "3,205"]);
  await link(page, VIEWS).click();
  await expect(heading(page)).toHaveText(VIEWS);
  await expect(fact(page, "In this chart")).toHaveText("1,205");
  await expect(points(page)).toHaveCount(60);
  await expect.poll(() => isPainted(page)).toBe(true);
  await expect(column(card(page, "Top in this chart"), 2)).toHaveText([ANN, BOB]);
  await expect(column(card(page, "Top of all time"), 2)).toHaveText([BOB, ANN]);

  await link(card(page, "Top of all time"), BOB).click();
  await expect(fact(page, "In this chart")).toHaveText("5");
  await link(page, "1d").click();
  await expect(fact(page, "In this chart")).toHaveText("2,005");
  await server.post("/v1/counters", { increments: [{ name: VIEWS, member: BOB }] });
  await expect(fact(page, "All-time total")).toHaveText("2,006");
});

test("a board is ranked, sorted, paged and searched", async ({ page, server }) => {
  await page.goto(address("boards"));
  await expect(page.getByText("No boards yet")).toBeVisible();
  await rankPlayers(server);
  await page.reload();
  await expect(cells(rows(page))).toHaveText([PLAYERS, "30"]);
  await link(page, PLAYERS).click();
  const first = cells(rows(page).first());
  await expect(first).toHaveText(["1", player(30), "3,000", awkward("hello")]);
  await link(page, "Next").click();
  await expect(first).toContainText(["26", player(5), "500"]);

  await link(page, SCORE).click();
  await expect(first).toContainText(["1", player(1), "100"]);
  await expect(page.locator("th[aria-sort=ascending]")).toHaveText(SCORE);

  await page.getByLabel("Member").fill(player(12));
  await button(page, "Find").click();
  await expect(cells(rows(page))).toHaveText(["12", player(12), "1,200", awkward("hello")]);
});
