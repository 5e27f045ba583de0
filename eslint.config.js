import js from "@eslint/js";
import globals from "globals";

const PARSES_MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"];

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-console": "error",
      "no-eval": "error",
      "no-var": "error",
      "object-shorthand": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["console/**"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-globals": [
        "error",
        { name: "parseFloat", message: "Amounts are exact: use lib/decimal.js." },
      ],
      "no-restricted-properties": [
        "error",
        ...PARSES_MARKUP.map((property) => ({ property, message: "Use h() from lib/dom.js." })),
      ],
    },
  },
  {
    // The tests run in Node, and hand some functions to the browser.
    files: ["tests/console/**"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
