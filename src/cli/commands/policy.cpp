// `rules` and `books`, which show and change a server's policy. The server checks the values.

#include "orders/policy.h"

#include <array>
#include <memory>
#include <optional>
#include <string>

#include <fmt/format.h>

#include "cli/commands/command.h"
#include "cli/config/credentials.h"
#include "cli/output/reply_views.h"
#include "client/client.h"
#include "json/document.h"
#include "json/writer.h"
#include "orders/policy_json.h"

namespace orderbase::cli {
namespace {

constexpr auto kRuleFlags = std::to_array<Flag>({
    {"--party", "NAME", "The rule is for this party"},
    {"--prefix", "TEXT", "It is for parties whose names start with this; an empty one is for all"},
    {"--symbol", "SYMBOL", "It is only for this symbol"},
    {"--min-balance", "AMOUNT", "The floor of what is available; none exempts from wider rules"},
    {"--decimals", "N", "The most decimals that an amount may have"},
});

Result<> check_rules_usage(const std::string& action, const Arguments& arguments) {
  if (action != "list" && action != "set" && action != "delete")
    return invalid_parameter("ACTION", "must be list, set or delete");
  if (arguments.has("NAME") == (action == "list"))
    return invalid_parameter(action, action == "list" ? "takes no name" : "needs a rule's name");
  for (const Flag& flag : kRuleFlags) {
    if (action != "set" && arguments.has(flag.name))
      return invalid_parameter(flag.name, "goes with set");
  }
  return {};
}

Result<std::string> rule_body(const Arguments& arguments) {
  std::string body;
  json::Writer out(body);
  out.begin_object();
  for (const auto& [field, value] : query_parameters(kRuleFlags, arguments)) {
    if (field == "decimals") {
      out.key("decimals").number(TRY(arguments.number("--decimals", {0, Decimal::kMaxScale}, 0)));
    } else if (field == "min_balance" && value == "none") {
      out.key("min_balance").null();
    } else {
      out.escaped_key(field).string(value);
    }
  }
  out.end_object();
  return body;
}

void print_rules(const Policy& policy, bool as_json) {
  if (!as_json) return fmt::print("{}", show_rules(policy.rules()));
  std::string text;
  json::Writer out(text);
  out.begin_object().key("data").begin_array();
  for (const Rule& rule : policy.rules()) write_rule(out, rule);
  out.end_array().end_object();
  fmt::print("{}\n", text);
}

Result<Exit> manage_rules(const Arguments& arguments, const Settings& settings) {
  const std::string action = arguments.text("ACTION").value_or("list");
  TRY(check_rules_usage(action, arguments));
  const std::string body = TRY(rule_body(arguments));
  const auto client = TRY(connect_to_server(settings));
  const net::Target rule{.segments = {"v1", "rules", arguments.text("NAME").value_or("")}};
  if (action == "set") TRY(client->call("PUT", rule, body));
  if (action == "delete") TRY(client->call("DELETE", rule));
  const std::shared_ptr<const Policy> policy = TRY(client->policy());
  print_rules(*policy, arguments.has("--json"));
  return Exit::kDone;
}

Result<> check_books_usage(const std::string& action, const Arguments& arguments) {
  if (action != "show" && action != "close" && action != "reopen")
    return invalid_parameter("ACTION", "must be show, close or reopen");
  if (action != "show" && !arguments.has("TIME"))
    return invalid_parameter(action, "needs a time or a date");
  if (action == "show" && (arguments.has("TIME") || arguments.has("--tz")))
    return invalid_parameter(action, "takes no time or zone");
  return {};
}

std::string books_body(const std::string& time, bool reopens) {
  std::string body;
  json::Writer out(body);
  out.begin_object().key("closed_before");
  (reopens && time == "all") ? out.null() : out.string(time);
  out.key("reopen").boolean(reopens).end_object();
  return body;
}

Result<Exit> manage_books(const Arguments& arguments, const Settings& settings) {
  const std::string action = arguments.text("ACTION").value_or("show");
  TRY(check_books_usage(action, arguments));
  const auto client = TRY(connect_to_server(settings));
  const net::Target books{.segments = {"v1", "books"},
                          .parameters = query_parameters(std::array{kZoneFlag}, arguments)};
  const std::optional<std::string> time = arguments.text("TIME");
  const std::string reply =
      TRY(time ? client->call("PUT", books, books_body(*time, action == "reopen"))
               : client->get(books.segments));
  const json::Document document = TRY(json::Document::parse(reply));
  const std::optional<json::Value> before = document.root().find("closed_before");
  if (arguments.has("--json")) {
    fmt::print("{}\n", reply);
  } else if (before && !before->is_null()) {
    fmt::print("The books are closed before {}.\n", escape_controls(before->text()));
  } else {
    fmt::print("The books are open.\n");
  }
  return Exit::kDone;
}

}  // namespace

Subcommand rules_command() {
  return {.name = "rules",
          .summary = "Show and change the floors and decimals of accounts",
          .examples = {"orderbase rules set wallets --prefix wallet: --min-balance 0",
                       "orderbase rules set cents --prefix '' --symbol EUR --decimals 2",
                       "orderbase rules delete wallets"},
          .flags = joined(kRuleFlags, {{"ACTION", "", "list (the default), set or delete"},
                                       {"NAME", "", "The rule's name"},
                                       kJsonFlag}),
          .settings = {"server"},
          .run = manage_rules};
}

Subcommand books_command() {
  return {.name = "books",
          .summary = "Show, close or reopen the books",
          .examples = {"orderbase books close 2025-02-01 --tz Europe/London",
                       "orderbase books reopen 2025-01-01"},
          .flags = {{"ACTION", "", "show (the default), close or reopen"},
                    {"TIME", "",
                     "Nothing can be posted before this time or date; reopen also takes all"},
                    kZoneFlag,
                    kJsonFlag},
          .settings = {"server"},
          .run = manage_books};
}

}  // namespace orderbase::cli
