import { expect, test } from "@playwright/test";

import { average, multiply, negate, sign, subtract, sum } from "../../console/lib/decimal.js";

test("amounts keep every digit, and their signs below one", () => {
  expect(sum([])).toBe("0");
  expect(sum(["0.1", "0.20", "3"])).toBe("3.30");
  expect(sum(["9".repeat(38), "0.000000000000000001", "1"])).toBe(
    `1${"0".repeat(38)}.000000000000000001`,
  );
  expect(subtract("0.25", "0.3")).toBe("-0.05");
  expect(negate("0.00")).toBe("0.00");
  expect(multiply("-0.5", "0.05")).toBe("-0.025");
  expect(["-0.01", "0.00", "0.01"].map(sign)).toEqual([-1, 0, 1]);
});

test("an average rounds halves away from zero", () => {
  expect(average("10", 3)).toBe("3.33");
  expect(average("0.05", 2)).toBe("0.03");
  expect(average("-0.05", 2)).toBe("-0.03");
  expect(average("0.00000002", 3)).toBe("0.00000001");
});
