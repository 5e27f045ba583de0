// The commands that show one reply of a server. Their flags are its parameters, which it checks.

#include <array>
#include <span>

#include <fmt/format.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/filter_flags.h"
#include "cli/tokens.h"
#include "cli/views.h"
#include "client/client.h"
#include "json/document.h"

namespace orderbase::cli {
namespace {

std::vector<Flag> list_flags() {
  return joined(kFilterFlags, {{"--order", "asc|desc", "Oldest or newest first (default desc)"},
                               {"--limit", "N", "Orders a page, up to 1000 (default 20)"},
                               {"--page", "N", "Jump to this page, from 1"},
                               {"--cursor", "CURSOR", "Go on after an earlier page"},
                               {"--total", "", "Also count all the orders that match"}});
}

constexpr auto kBalanceFlags = std::to_array<Flag>({
    {"--at", "TIME", "The balance just before this time or date"},
    kZoneFlag,
});

struct Query {
  std::vector<std::string> path;
  std::span<const Flag> flags;
  std::string (*show)(json::Value reply);
};

Result<Exit> ask(const Query& query, const Arguments& arguments, const Settings& settings) {
  const auto client = TRY(connect_to_server(settings));
  const std::string reply = TRY(client->get(query.path, parameters_of(query.flags, arguments)));
  if (arguments.has("--json")) {
    fmt::print("{}{}", reply, reply.ends_with('\n') ? "" : "\n");
  } else {
    const json::Document document = TRY(json::Document::parse(reply));
    fmt::print("{}", query.show(document.root()));
  }
  return Exit::kDone;
}

Result<Exit> get(const Arguments& arguments, const Settings& settings) {
  const std::string id = arguments.text("ID").value_or("");
  if (!parse_unsigned(id)) {
    return invalid_parameter(
        "ID", fmt::format("must be an order's id, not {}. To find an order by its own number, use "
                          "`orderbase list --ref`",
                          excerpt(id)));
  }
  return ask({{"v1", "orders", id}, {}, show_order}, arguments, settings);
}

Result<Exit> list(const Arguments& arguments, const Settings& settings) {
  if (!arguments.has("--buyer") && !arguments.has("--seller") && !arguments.has("--party") &&
      !arguments.has("--ref")) {
    return invalid_parameter("list", "needs --buyer, --seller, --party or --ref");
  }
  return ask({{"v1", "orders"}, list_flags(), show_order_page}, arguments, settings);
}

Result<Exit> balance(const Arguments& arguments, const Settings& settings) {
  const std::string party = arguments.text("PARTY").value_or("");
  TRY(check_name(party, "PARTY"));
  return ask({{"v1", "accounts", party, "balances"}, kBalanceFlags, show_balances}, arguments,
             settings);
}

}  // namespace

Subcommand get_command() {
  return {.name = "get",
          .summary = "Show one order",
          .examples = {"orderbase get 1049251"},
          .flags = {{"ID", "", "The order's id", Times::kOnce}, kJsonFlag},
          .settings = {"server"},
          .run = get};
}

Subcommand list_command() {
  return {.name = "list",
          .summary = "List the orders of a buyer, a seller or an order number",
          .examples = {"orderbase list --seller shop --status paid --total",
                       "orderbase list --buyer ann --from 2025-01-01 --to 2025-02-01 --json"},
          .flags = joined(list_flags(), {kJsonFlag}),
          .settings = {"server"},
          .run = list};
}

Subcommand balance_command() {
  return {.name = "balance",
          .summary = "Show a party's balance in each symbol",
          .examples = {"orderbase balance shop --at 2025-02-01"},
          .flags = joined(kBalanceFlags,
                          {{"PARTY", "", "A buyer or a seller", Times::kOnce}, kJsonFlag}),
          .settings = {"server"},
          .run = balance};
}

}  // namespace orderbase::cli
