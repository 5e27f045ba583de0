// The commands that show one reply of a server: `get`, `list`, `balance`, `accounts` and
// `statement`. Their flags are sent as query parameters, and the server checks them.

#include <array>
#include <span>
#include <stop_token>
#include <vector>

#include <fmt/format.h>

#include "base/files.h"
#include "base/text.h"
#include "cli/commands/command.h"
#include "cli/config/credentials.h"
#include "cli/config/flags.h"
#include "cli/output/reply_views.h"
#include "cli/wiring/stop_signals.h"
#include "client/client.h"
#include "json/document.h"

namespace orderbase::cli {
namespace {

constexpr Flag kPartyArgument{"PARTY", "", "An account's name, such as a buyer's", Occurs::kOnce};
constexpr Flag kAtFlag{"--at", "TIME", "The balance just before this time or date"};
constexpr Flag kSymbolsFlag{"--symbol", "SYMBOL", "Only this symbol; repeat for any of several",
                            Occurs::kAny};
constexpr Flag kDirectionFlag{"--order", "asc|desc", "Oldest or newest first (default desc)"};
constexpr Flag kRowLimitFlag{"--limit", "N", "Rows a page, up to 1000 (default 20)"};
constexpr Flag kCursorFlag{"--cursor", "CURSOR", "Go on after an earlier page"};
constexpr Flag kCsvFlag{"--csv", "", "Print every row as CSV, not one page"};
constexpr Flag kCsvFileFlag{"--output", "FILE", "Write every row to this CSV file"};

std::vector<Flag> list_flags() {
  return joined(kFilterFlags, {kDirectionFlag,
                               {"--limit", "N", "Orders a page, up to 1000 (default 20)"},
                               {"--page", "N", "Jump to this page, from 1"},
                               kCursorFlag,
                               {"--total", "", "Also count all the orders that match"}});
}

constexpr auto kBalanceFlags = std::to_array<Flag>({kAtFlag, kZoneFlag});

constexpr auto kAccountsFlags = std::to_array<Flag>({
    {"--prefix", "TEXT", "Only parties whose names start with this"},
    kSymbolsFlag,
    kAtFlag,
    kZoneFlag,
    kRowLimitFlag,
    kCursorFlag,
});

constexpr auto kStatementFlags = std::to_array<Flag>({
    kSymbolsFlag,
    {"--from", "TIME", "Posted at or after this time or date"},
    {"--to", "TIME", "Posted before this time or date"},
    kZoneFlag,
    kDirectionFlag,
    kRowLimitFlag,
    kCursorFlag,
});

struct ServerQuery {
  std::vector<std::string> path;
  std::span<const Flag> flags;
  std::string (*show)(json::Value reply);
};

Result<Exit> download_csv(const ServerQuery& query, const Arguments& arguments,
                          const Settings& settings) {
  if (arguments.has("--json")) return invalid_parameter("--json", "does not go with CSV");
  const std::stop_source stop;
  const std::jthread signal_watch = StopSignals().forward_to(stop);
  const auto client = TRY(connect_to_server(settings));
  net::Target target{query.path, query_parameters(query.flags, arguments)};
  target.parameters.push_back({"format", "csv"});
  OutputFile file(arguments.text("--output").value_or("-"));
  const auto write = [&file](std::string_view piece) { return file.write(piece); };
  TRY(client->download(target, write, stop.get_token()));
  TRY(file.finish());
  return Exit::kDone;
}

Result<Exit> run_query(const ServerQuery& query, const Arguments& arguments,
                       const Settings& settings) {
  if (arguments.has("--csv") || arguments.has("--output"))
    return download_csv(query, arguments, settings);
  const auto client = TRY(connect_to_server(settings));
  const std::string reply = TRY(client->get(query.path, query_parameters(query.flags, arguments)));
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
  return run_query({{"v1", "orders", id}, {}, show_order}, arguments, settings);
}

Result<Exit> run_list(const Arguments& arguments, const Settings& settings) {
  if (!arguments.has("--buyer") && !arguments.has("--seller") && !arguments.has("--party") &&
      !arguments.has("--ref") && !arguments.has("--tag")) {
    return invalid_parameter("list", "needs --buyer, --seller, --party, --ref or --tag");
  }
  return run_query({{"v1", "orders"}, list_flags(), show_order_page}, arguments, settings);
}

Result<std::vector<std::string>> account_path(const Arguments& arguments, std::string part) {
  const std::string party = arguments.text("PARTY").value_or("");
  TRY(check_name(party, "PARTY"));
  return std::vector<std::string>{"v1", "accounts", party, std::move(part)};
}

Result<Exit> run_balance(const Arguments& arguments, const Settings& settings) {
  const std::vector<std::string> path = TRY(account_path(arguments, "balances"));
  return run_query({path, kBalanceFlags, show_balances}, arguments, settings);
}

Result<Exit> run_accounts(const Arguments& arguments, const Settings& settings) {
  const std::vector<std::string> path{"v1", "accounts"};
  return run_query({path, kAccountsFlags, show_account_page}, arguments, settings);
}

Result<Exit> run_statement(const Arguments& arguments, const Settings& settings) {
  const std::vector<std::string> path = TRY(account_path(arguments, "entries"));
  return run_query({path, kStatementFlags, show_entry_page}, arguments, settings);
}

}  // namespace

Subcommand get_command() {
  return {.name = "get",
          .summary = "Show one order",
          .examples = {"orderbase get 1049251"},
          .flags = {{"ID", "", "The order's id", Occurs::kOnce}, kJsonFlag},
          .settings = {"server"},
          .run = get};
}

Subcommand list_command() {
  return {.name = "list",
          .summary = "List the orders of a buyer, a seller, an order number or a tag",
          .examples = {"orderbase list --seller shop --status paid --total",
                       "orderbase list --buyer ann --from 2025-01-01 --to 2025-02-01 --json"},
          .flags = joined(list_flags(), {kJsonFlag}),
          .settings = {"server"},
          .run = run_list};
}

Subcommand balance_command() {
  return {.name = "balance",
          .summary = "Show a party's balance in each symbol",
          .examples = {"orderbase balance shop --at 2025-02-01"},
          .flags = joined(kBalanceFlags, {kPartyArgument, kJsonFlag}),
          .settings = {"server"},
          .run = run_balance};
}

Subcommand accounts_command() {
  return {.name = "accounts",
          .summary = "List the balances of all parties: the trial balance",
          .examples = {"orderbase accounts --prefix wallet: --symbol EUR",
                       "orderbase accounts --at 2025-02-01 --output january.csv"},
          .flags = joined(kAccountsFlags, {kCsvFlag, kCsvFileFlag, kJsonFlag}),
          .settings = {"server"},
          .run = run_accounts};
}

Subcommand statement_command() {
  return {
      .name = "statement",
      .summary = "List a party's ledger entries, with the running balance",
      .examples = {"orderbase statement shop --symbol EUR",
                   "orderbase statement shop --from 2025-01-01 --to 2025-02-01 --order asc --csv"},
      .flags = joined(kStatementFlags, {kPartyArgument, kCsvFlag, kCsvFileFlag, kJsonFlag}),
      .settings = {"server"},
      .run = run_statement};
}

}  // namespace orderbase::cli
