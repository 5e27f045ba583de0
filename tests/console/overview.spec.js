import { expect, test } from "./support/fixtures.js";
import {
  address,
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
import { COIN, HUGE_SHOWN, MUG, order, refOf, SHOP, STALL } from "./support/shop.js";

test("the overview sums one symbol at a time, exactly", async ({ page, shop }) => {
  await page.goto("/");
  await expect(fact(page, "Revenue")).toHaveText(`302.20 ${COIN}`);
  await expect(fact(page, "Orders")).toHaveText("31");
  await expect(fact(page, "Order value")).toHaveText(`468.20 ${COIN}`);
  await expect(fact(page, "Average order")).toHaveText(`15.10 ${COIN}`);
  await expect(points(card(page, "Revenue"))).toHaveCount(30);
  await expect.poll(() => isPainted(card(page, "Revenue"))).toBe(true);
  await expect.poll(() => isPainted(card(page, "Orders"))).toBe(true);
  await expect(column(card(page, "Top sellers"), 1)).toHaveText([SHOP, STALL]);
  const topProduct = rows(card(page, "Top products")).first();
  await expect(cells(topProduct)).toHaveText([MUG.name, "465", `465.00 ${COIN}`]);

  await page.getByLabel("Symbol").selectOption("XAU");
  await expect(fact(page, "Revenue")).toHaveText(`${HUGE_SHOWN} XAU`);
  await link(page, "1h").click();
  await expect(points(card(page, "Orders"))).toHaveCount(60);
  await expect(points(card(page, "Orders")).filter({ hasText: /: 1$/ })).toHaveCount(1);
  await link(card(page, "Latest orders"), refOf(32)).click();
  await expect(heading(page)).toHaveText(`Order ${shop.idOf(32)}`);
});

test("an empty overview comes alive, and leaves focus where it is", async ({ page, server }) => {
  await page.goto("/");
  await expect(page.getByText("No orders yet")).toBeVisible();
  await page.getByRole("searchbox").fill("half a thou");
  await server.createOrders([order({ ref: refOf(1) })]);
  await expect(fact(page, "Revenue")).toHaveText(`10.10 ${COIN}`);
  await expect(column(card(page, "Latest orders"), 1)).toHaveText([refOf(1)]);
  await expect(column(card(page, "Top sellers"), 1)).toHaveText([SHOP]);
  await expect(page.getByRole("searchbox")).toBeFocused();
  await expect(page.getByRole("searchbox")).toHaveValue("half a thou");
});

test("a hidden tab asks for nothing until it is shown", async ({ page, server }) => {
  // A headless browser's tabs are all visible, so the test says what the page is told.
  const setHidden = (value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await page.clock.install();
  await page.goto(address("counters"));
  await expect(page.getByText("No counters yet")).toBeVisible();
  await setHidden(true);
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.clock.fastForward("10:00");
  await server.post("/v1/counters", { increments: [{ name: "visits" }] });
  await page.clock.fastForward("10:00");
  expect(requests).toEqual([]);
  await setHidden(false);
  await expect(column(page, 1)).toHaveText(["visits"]);
});

test.describe("in New York", () => {
  test.use({ flags: ["--timezone", "America/New_York"] });

  test("days are the server's, across a change of the clocks", async ({ page, server }) => {
    const times = ["2025-03-09T04:59:00Z", "2025-03-09T05:00:00Z", "2025-03-10T04:00:00Z"];
    await server.createOrders(times.map((created_at) => order({ created_at })));
    await server.untilCopyHolds(times.length);
    await page.clock.setFixedTime("2025-03-12T02:00:00Z");
    await page.goto(address("overview", "", { span: "7d" }));
    const days = [5, 6, 7, 8, 9, 10, 11];
    await expect(points(card(page, "Orders"))).toHaveText(
      days.map((day) => `Mar ${day}, 2025: ${day >= 8 && day <= 10 ? 1 : 0}`),
    );

    await link(page, "24h").click();
    await link(page, "Show all time").click();
    await expect(points(card(page, "Orders"))).toHaveText(["Mar 2025: 3"]);

    await page.goto(address("orders", "", { from: "2025-03-09", to: "2025-03-09" }));
    await expect(column(page, 7)).toHaveText(["Mar 9, 2025, 00:00"]);
  });
});
