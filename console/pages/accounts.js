import { h } from "../lib/dom.js";
import { t } from "../lib/language.js";
import { hrefTo, navigate } from "../lib/route.js";
import { backOffice } from "../lib/server.js";
import { field, form, input } from "../ui/controls.js";
import { columns, pageHeader, plainCard } from "../ui/layout.js";
import { createScope, topParties } from "../ui/rankings.js";
import { backOfficeOff, retentionNotice } from "../ui/states.js";

/** @import { View } from "../lib/route.js" */

const TOP_ROWS = 15;

/** @param {View} view */
export function accountsPage(view) {
  const title = t.sections.accounts;
  const lookup = form(
    { class: "inline-form lookup" },
    ({ party }) => navigate(hrefTo("accounts", party)),
    [
      field(t.partyName, input("party", "", { required: true })),
      h("button", { class: "button primary" }, t.openAccount),
    ],
  );
  if (!backOffice) return [pageHeader({ title }), lookup, plainCard(backOfficeOff())];
  const scope = createScope(view);
  return [
    pageHeader({ title, actions: scope.controls }),
    lookup,
    retentionNotice(),
    columns(
      topParties(view.signal, scope, "seller", TOP_ROWS),
      topParties(view.signal, scope, "buyer", TOP_ROWS),
    ),
  ];
}
