import { expect, test } from "./support/fixtures.js";
import { address, button, card, cells, column, fact, heading, link, rows } from "./support/page.js";
import { ANN, awkward, COIN, MUG, order, refOf, SHOP } from "./support/shop.js";

async function openNewOrder(page, server, fields) {
  const [id] = await server.createOrders([order(fields)]);
  await page.goto(address("orders", id));
  return `/v1/orders/${id}`;
}

const dialog = (page) => page.getByRole("dialog");
const timeline = (page) => card(page, "Timeline").getByRole("listitem");

test("an order shows its items, details and postings to the digit", async ({ page, server }) => {
  const body = JSON.stringify(
    order({
      ref: refOf(1),
      items: [{ ...MUG, quantity: "3", price: "0.10", detail: { colour: awkward("red") } }, {}],
      detail: { [awkward("key")]: awkward("value"), rate: "NUMBER" },
    }),
  );
  const { id } = await server.post("/v1/orders", body.replace('"NUMBER"', "9007199254740993.10"));
  await page.goto(address("orders", id));

  await expect(fact(page, "Ref")).toHaveText(refOf(1));
  await expect(cells(rows(card(page, "Items")).first())).toHaveText([
    `${MUG.name}${MUG.sku} · colour: ${awkward("red")}`,
    "3",
    "0.10",
    `0.30 ${COIN}`,
  ]);
  await expect(card(page, "Details")).toContainText(awkward("key") + awkward("value"));
  await expect(fact(page, "rate")).toHaveText("9007199254740993.10");
  await expect(column(card(page, "Postings"), 2)).toHaveText([ANN, SHOP]);
  await expect(column(card(page, "Postings"), 3)).toHaveText(["-10.10", "+10.10"]);
  await link(card(page, "Summary"), SHOP).click();
  await expect(heading(page)).toHaveText(SHOP);
});

test("a change of status says what money moves, and waits for a yes", async ({ page, server }) => {
  const path = await openNewOrder(page, server, { status: "pending" });
  await expect(page.getByText("No money has moved")).toBeVisible();
  await expect(button(page, "Refund")).toHaveCount(0);

  await button(page, "Change status").press("Enter");
  await expect(dialog(page).getByRole("option")).toHaveText([
    "Paid",
    "Shipped",
    "Delivered",
    "Completed",
    "Cancelled",
  ]);
  await page.getByLabel("New status").selectOption("Cancelled");
  await expect(dialog(page)).toContainText("No money moves. This status is final.");
  await page.keyboard.press("Escape");
  await expect(button(page, "Change status")).toBeFocused();
  expect((await server.get(path)).version).toBe(1);

  await page.keyboard.press("Enter");
  await page.getByLabel("New status").selectOption("Shipped");
  await expect(dialog(page)).toContainText(`10.10 ${COIN} moves from ${ANN} to ${SHOP}.`);
  await button(page, "Confirm").click();
  await expect(page.getByRole("status")).toHaveText("The order is now Shipped");
  await expect(timeline(page)).toContainText(["Moved to Shipped", "Created as Pending"]);
  await expect(button(page, "Change status")).toBeFocused();
  expect(await server.get(path)).toMatchObject({ status: "shipped", settled: "10.10" });
});

test("a refund is checked, and can be in part or of the rest", async ({ page, server }) => {
  const path = await openNewOrder(page, server);
  const amount = dialog(page).getByRole("textbox");
  await button(page, "Refund").click();
  for (const wrong of ["10.100000000000000001", "0", "-1", "1,5"]) {
    await amount.fill(wrong);
    await amount.press("Enter");
    await expect(dialog(page)).toContainText(`above zero and up to 10.10 ${COIN}`);
  }
  await amount.fill("0.30");
  await expect(dialog(page)).toContainText(`0.30 ${COIN} moves from ${SHOP} to ${ANN}.`);
  await amount.press("Enter");
  await expect(fact(page, "Settled")).toHaveText(`9.80 ${COIN}`);
  await expect(timeline(page)).toContainText([`Refunded 0.30 ${COIN}`, "Created as Paid"]);

  await expect(dialog(page)).toHaveCount(0);
  await button(page, "Refund").click();
  await button(page, "All that is left").click();
  await button(dialog(page), "Refund").click();
  await expect(column(card(page, "Postings"), 3)).toHaveText([
    "+9.80",
    "-9.80",
    "+0.30",
    "-0.30",
    "-10.10",
    "+10.10",
  ]);
  await expect(page.getByRole("main").getByRole("button")).toHaveText(["Erase"]);
  expect(await server.get(path)).toMatchObject({ status: "refunded", refunded: "10.10" });
});

test("pressing Enter twice on an action changes nothing", async ({ page, server }) => {
  const path = await openNewOrder(page, server);
  const writes = [];
  page.on("request", (request) => request.method() !== "GET" && writes.push(request.url()));
  for (const action of ["Change status", "Erase", "Refund"]) {
    await button(page, action).press("Enter");
    await expect(dialog(page)).toBeVisible();
    await page.keyboard.press("Enter");
    await expect(dialog(page)).toHaveCount(action === "Refund" ? 1 : 0);
  }
  await expect(dialog(page).getByRole("textbox")).toHaveValue("");
  expect((await server.get(path)).version).toBe(1);
  expect(writes).toEqual([]);
});

async function enterRefund(page, amount) {
  await button(page, "Refund").click();
  await dialog(page).getByRole("textbox").fill(amount);
}

const confirmRefund = (page) => button(dialog(page), "Refund").click();

test.describe("when things go wrong", () => {
  test.use({ expectedFailure: /404|409|ERR_CONNECTION_RESET/ });

  test("a refund that is open in two tabs happens once", async ({ page, context, server }) => {
    const path = await openNewOrder(page, server);
    const other = await context.newPage();
    await other.goto(page.url());
    await enterRefund(page, "1");
    await enterRefund(other, "1");
    await confirmRefund(other);
    await expect(other.getByRole("status")).toHaveText(`Refunded 1 ${COIN}`);
    await confirmRefund(page);
    await expect(dialog(page).getByRole("alert")).toContainText("The order has changed");
    expect((await server.get(path)).refunded).toBe("1");
  });

  for (const slow of ["request", "reply"]) {
    test(`a refund that is closed during a slow ${slow} and tried again happens once`, async ({
      page,
      server,
    }) => {
      const path = await openNewOrder(page, server);
      let release;
      const released = new Promise((resolve) => (release = resolve));
      async function delay(route) {
        if (slow === "request") await released;
        const response = await route.fetch();
        await released;
        await route.fulfill({ response });
      }
      await page.route("**/refunds", delay, { times: 1 });
      await enterRefund(page, "1");
      await confirmRefund(page);
      await button(page, "Close").click();
      // The page has then refreshed itself, so the second dialog knows the new version.
      if (slow === "reply") await expect(fact(page, "Refunded")).toHaveText(`1 ${COIN}`);
      await enterRefund(page, "1");
      await confirmRefund(page);
      await expect(dialog(page)).toHaveCount(0);
      const answered = page.waitForResponse("**/refunds");
      release();
      await answered;
      expect((await server.get(path)).refunded).toBe("1");
    });
  }

  test("a refund whose reply is lost happens once", async ({ page, server }) => {
    const path = await openNewOrder(page, server);
    const loseReply = (route) => route.fetch().then(() => route.abort("connectionreset"));
    await page.route("**/refunds", loseReply, { times: 1 });
    await enterRefund(page, "1");
    await confirmRefund(page);
    await expect(dialog(page).getByRole("alert")).toContainText("may or may not have been made");
    expect((await server.get(path)).refunds).toHaveLength(1);
    await confirmRefund(page);
    await expect(page.getByRole("status")).toHaveText(`Refunded 1 ${COIN}`);
    expect((await server.get(path)).refunds).toHaveLength(1);
  });

  test("a change that somebody else made first is not overwritten", async ({ page, server }) => {
    const path = await openNewOrder(page, server, { status: "pending" });
    await button(page, "Change status").click();
    await page.getByLabel("New status").selectOption("Cancelled");
    await server.request("PATCH", path, { status: "paid" });
    await button(page, "Confirm").click();
    await expect(dialog(page).getByRole("alert")).toContainText("The order has changed");
    await button(page, "Close").click();
    await expect(timeline(page).first()).toContainText("Moved to Paid");
    expect((await server.get(path)).status).toBe("paid");
  });

  test("an unknown id leads to a search for it", async ({ page, server }) => {
    await server.createOrders([order({ ref: "987654321" })]);
    await page.goto(address("orders", "987654321"));
    await link(page, "Search for it").click();
    await expect(column(page, 1)).toHaveText(["987654321"]);
  });
});

test.describe("with a shop's own lifecycle", () => {
  test.use({
    configuration: `[lifecycle]
      initial = "open"
      settled = ['<script>"filled"']
      next = { open = ['<script>"filled"'], '<script>"filled"' = [] }`,
  });

  test("its statuses are the tabs and the moves", async ({ page, server }) => {
    await openNewOrder(page, server, { status: "open" });
    await button(page, "Change status").click();
    await expect(dialog(page).getByRole("option")).toHaveText(['<script>"filled"']);
    await button(page, "Confirm").click();
    await expect(fact(page, "Settled")).toHaveText(`10.10 ${COIN}`);
    await page.goto(address("orders", "", { buyer: ANN }));
    const tabs = page.getByRole("navigation", { name: "Status" });
    await link(tabs, '<script>"filled" 1').click();
    await expect(tabs.getByRole("link")).toHaveCount(3);
    await expect(column(page, 3)).toHaveText(['<script>"filled"']);
  });
});

test("legs and holds show on the order, in its dialogs and on the account", async ({
  page,
  server,
}) => {
  const legs = [
    { name: "fee", to: "bank", amount: "0.30", refundable: false },
    { name: "stock", from: "shelf", to: "sold", symbol: "MUG", amount: "2" },
  ];
  const terms = { hold: true, tags: ["pi_1", "gift"], expires_at: "2999-01-01T00:00:00Z" };
  const path = await openNewOrder(page, server, { status: "pending", legs, ...terms });
  await expect(fact(page, "Tags")).toHaveText("pi_1, gift");
  await expect(fact(page, "Held")).toContainText("2 MUG");
  await expect(fact(page, "Expires")).toContainText("2999");
  await expect(card(page, "Legs")).toContainText(`From ${SHOP} to bank · Not refundable`);
  await link(fact(page, "Held"), ANN).click();
  await expect(page.getByText("10.10 held, -10.10 available")).toBeVisible();
  await page.goBack();

  await button(page, "Change status").click();
  await expect(dialog(page)).toContainText("2 MUG moves from shelf to sold. The hold is released.");
  await button(dialog(page), "Confirm").click();
  await expect(column(card(page, "Postings"), 3)).toHaveText([
    "-10.10",
    "+10.10",
    "-0.30",
    "+0.30",
    "-2 MUG",
    "+2 MUG",
  ]);
  await expect(fact(page, "Expires")).toHaveCount(0);

  await button(page, "Refund").click();
  await dialog(page).getByRole("textbox").fill("1");
  await expect(dialog(page)).toContainText("The legs stay as they are.");
  await button(dialog(page), "All that is left").click();
  await expect(dialog(page)).toContainText("2 MUG moves from sold to shelf.");
  await expect(dialog(page)).not.toContainText("bank");

  const refund = {
    ref: "r",
    amount: "0",
    reason: "waived",
    legs: [{ name: "fee", amount: "0.3" }],
  };
  await server.post(`${path}/refunds`, refund);
  await page.reload();
  await expect(timeline(page).first()).toContainText(/Refunded leg “fee”.* · r · waived/);
});
