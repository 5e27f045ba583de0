import { expect, test } from "./support/fixtures.js";
import { address, button, column, heading, link, tabs } from "./support/page.js";
import {
  ANN,
  countViews,
  PLAYERS,
  rankPlayers,
  refOf,
  STALL,
  startSlowImport,
  VIEWS,
} from "./support/shop.js";

test("the keyboard reaches an order, and focus follows", async ({ page, shop }) => {
  await page.goto(address("system"));
  await expect(heading(page)).toHaveText("System");
  await page.keyboard.press("Tab");
  await expect(button(page, "Skip to content")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("main")).toBeFocused();

  await page.keyboard.press("/");
  await page.keyboard.type(ANN);
  await page.keyboard.press("Enter");
  await expect(heading(page)).toBeFocused();
  await link(page, "Pending 10").press("Enter");
  await expect(column(page, 1).first()).toHaveText(refOf(3));
  await expect(link(page, "Pending 10")).toBeFocused();

  await tabs(page).last().press("Tab");
  await page.keyboard.press("Enter");
  await expect(heading(page)).toHaveText(`Order ${shop.idOf(3)}`);
  await expect(heading(page)).toBeFocused();
});

test("an address that names nothing says so", async ({ page }) => {
  for (const hash of ["#/constructor", "#/accounts/%E0", "#/system/more"]) {
    await page.goto(address("imports"));
    await expect(heading(page)).toHaveText("Imports");
    await page.goto(`/${hash}`);
    await expect(heading(page)).toHaveText("Page not found");
  }
});

test.describe("in a Chinese browser with a dark system", () => {
  test.use({ locale: "zh-CN", colorScheme: "dark" });

  test("both are the default, and the toggles are remembered", async ({ page, shop }) => {
    const isDark = () =>
      page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128);
    await page.goto(address("orders", shop.idOf(1)));
    await expect(heading(page)).toHaveText(`订单 ${shop.idOf(1)}`);
    await expect(page.getByRole("region", { name: "时间线" })).toContainText(/已支付\d+年/);
    await expect(page.locator("html")).toHaveAttribute("lang", "zh-CN");
    expect(await isDark()).toBe(true);

    await button(page, "切换到浅色主题").click();
    expect(await isDark()).toBe(false);
    await button(page, "English").click();
    await expect(button(page, "Change status")).toBeVisible();
    await expect(button(page, "中文")).toBeFocused();
    await page.reload();
    await expect(heading(page)).toHaveText(`Order ${shop.idOf(1)}`);
    expect(await isDark()).toBe(false);
  });
});

for (const locale of ["en-US", "zh-CN"]) {
  test.describe(`on a phone in ${locale}`, () => {
    test.use({ locale, viewport: { width: 360, height: 720 }, hasTouch: true });

    test("every page loads and fits the width", async ({ page, server, shop }) => {
      await Promise.all([countViews(server), rankPlayers(server)]);
      startSlowImport(server);
      const pages = [
        [address("overview", "", { symbol: "XAU" }), "canvas"],
        [address("orders", "", { q: STALL, seller: STALL }), "tbody"],
        [address("orders", shop.idOf(32)), "tbody"],
        [address("accounts"), "tbody"],
        [address("accounts", STALL), "canvas"],
        [address("counters"), "tbody"],
        [address("counters", VIEWS), "canvas"],
        [address("boards"), "tbody"],
        [address("boards", PLAYERS), "tbody"],
        [address("imports"), "progress"],
        [address("system"), "tbody"],
      ];
      for (const [url, content] of pages) {
        await page.goto(url);
        await expect(page.locator(content).first(), url).toBeVisible();
        await expect(page.locator("[aria-busy]"), url).toHaveCount(0);
        await expect(page.getByRole("alert"), url).toHaveCount(0);
        const width = await page.evaluate(() => document.documentElement.scrollWidth);
        expect(width, url).toBe(360);
      }
    });
  });
}
