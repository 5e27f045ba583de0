// Asking for a token, and showing whose it is.

import { hasCode } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { t, toggleLanguage } from "../lib/language.js";
import { caller, signIn } from "../lib/server.js";
import { button, field, form, input } from "./controls.js";
import { icon } from "./icons.js";
import { describeError, notice } from "./states.js";

/**
 * Shows the sign-in, and resolves once the server has accepted a token.
 * @param {string} reason why the user has to sign in again, if there is one
 * @returns {Promise<void>}
 */
export function askForToken(reason) {
  const screen = h("main", { class: "sign-in" });
  const failure = h("div", { role: "alert" }, reason && notice(reason, "warning"));
  const secret = input("token", "", { type: "password", required: true });
  document.body.append(screen);

  return new Promise((resolve) => {
    async function submit() {
      fill(failure);
      try {
        await signIn(secret.value.trim());
        screen.remove();
        resolve();
      } catch (error) {
        const text = hasCode(error, "unauthorized") ? t.unknownToken : describeError(error);
        fill(failure, notice(text, "warning"));
        secret.select();
      }
    }

    function translate() {
      toggleLanguage();
      fill(failure);
      draw();
    }

    function draw() {
      document.title = `${t.signIn} · Orderbase`;
      fill(
        screen,
        form({ class: "card" }, submit, [
          h("img", { src: "/console/logo.svg", alt: "", width: 36, height: 36 }),
          h("h1", {}, t.signInTitle),
          failure,
          field(t.token, secret),
          h("button", { class: "button primary" }, t.signIn),
          h("small", {}, t.tokenAdvice),
        ]),
        button(t.otherLanguage, translate, { class: "button quiet" }),
      );
      secret.focus();
    }

    draw();
  });
}

/**
 * Nothing on a server without tokens.
 * @param {() => void} signOut
 */
export function callerPanel(signOut) {
  const { name, role } = caller;
  const attributes = { class: "button quiet square", "aria-label": t.signOut, title: t.signOut };
  return (
    name !== null &&
    h(
      "section",
      { class: "caller", "aria-label": t.signedInAs },
      h("strong", { class: "clipped", title: name }, name),
      h("small", {}, t.roles[role]),
      button(icon("signOut"), signOut, attributes),
    )
  );
}
