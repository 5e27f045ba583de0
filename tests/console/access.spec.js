import { readFileSync } from "node:fs";

import { expect, test } from "./support/fixtures.js";
import { address, button, card, fact } from "./support/page.js";
import { order, refOf } from "./support/shop.js";

const tokens = (...roles) =>
  roles
    .map(
      (role) => `[[tokens]]\nname = "the-${role}"\nsecret = "${role}-secret"\nrole = "${role}"\n`,
    )
    .join("");

test.use({ configuration: tokens("read", "write", "admin"), expectedFailure: /401|429/ });

async function openOrder(page, server) {
  server.token = "admin-secret";
  const [id] = await server.createOrders([order({ ref: refOf(1), detail: { phone: "555-0100" } })]);
  await page.goto(address("orders", id));
  return id;
}

async function signIn(page, secret) {
  await page.getByLabel("Access token").fill(secret);
  await button(page, "Sign in").click();
}

test("a token opens the page that was asked for, until signing out", async ({ page, server }) => {
  await openOrder(page, server);
  await signIn(page, "wrong");
  await expect(page.getByRole("alert")).toHaveText("This server does not know that token.");
  await signIn(page, "read-secret");
  await expect(fact(page, "Ref")).toHaveText(refOf(1));
  await page.reload();
  await expect(card(page, "Signed in as")).toContainText("the-read");
  await expect(button(page, "Refund")).toBeHidden();

  await button(page, "Sign out").click();
  await expect(page.getByLabel("Access token")).toBeVisible();
  expect(await page.content()).not.toContain("555-0100");
  expect(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]))).not.toContain(
    "secret",
  );
});

test("too many wrong tokens are told apart from a wrong one", async ({ page, server }) => {
  await openOrder(page, server);
  let guess = 0;
  await expect(async () => {
    await signIn(page, `wrong-${guess++}`);
    await expect(page.getByRole("alert")).toContainText("Too many wrong tokens", { timeout: 300 });
  }).toPass({ intervals: [0] });
  expect(guess).toBeGreaterThan(10);
});

test("only an admin is offered to erase", async ({ page, server }) => {
  const id = await openOrder(page, server);
  await signIn(page, "write-secret");
  await expect(button(page, "Refund")).toBeVisible();
  await expect(button(page, "Erase")).toBeHidden();
  await button(page, "Sign out").click();

  await signIn(page, "admin-secret");
  await expect(fact(page, "phone")).toHaveText("555-0100");
  await button(page, "Erase").click();
  await button(page.getByRole("dialog"), "Erase").click();
  await expect(fact(page, "phone")).toBeHidden();
  expect((await server.get(`/v1/orders/${id}`)).detail).toEqual({});
});

test("a revoked token leads back to the sign-in", async ({ page, server }) => {
  await openOrder(page, server);
  await signIn(page, "read-secret");
  await expect(fact(page, "Ref")).toBeVisible();
  server.reload(tokens("admin"));
  await expect(page.getByText("no longer accepts your token")).toBeVisible({ timeout: 30_000 });
});

test("an export carries the token", async ({ page, server }) => {
  await openOrder(page, server);
  await server.untilCopyHolds(1);
  await signIn(page, "read-secret");
  await expect(fact(page, "Ref")).toBeVisible();
  await page.goto(address("orders"));
  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: /JSON/ }).click();
  expect(JSON.parse(readFileSync(await (await download).path(), "utf8")).ref).toBe(refOf(1));
});

test("the content security policy stops a script that got into the page", async ({ context }) => {
  const page = await context.newPage();
  await page.goto("/");
  const blocked = await page.evaluate(() => {
    const script = Object.assign(document.createElement("script"), { text: "window.ran = true" });
    const violation = new Promise((resolve) => {
      document.addEventListener("securitypolicyviolation", resolve);
    });
    document.body.append(script);
    return violation.then(({ blockedURI }) => [blockedURI, "ran" in window]);
  });
  expect(blocked).toEqual(["inline", false]);
});
