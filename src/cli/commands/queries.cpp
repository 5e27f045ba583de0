// `get`, `list` and `balance`, which each show one reply of a server. Their flags are sent as query
// parameters, and the server checks them.

#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "base/text.h"
#include "cli/commands/command.h"
#include "cli/config/credentials.h"
#include "cli/config/flags.h"
#include "cli/output/terminal.h"
#include "client/client.h"
#include "json/document.h"
#include "json/writer.h"

namespace orderbase::cli {
namespace {

constexpr auto kNumericKeys = std::to_array<std::string_view>(
    {"amount", "balance", "id", "price", "quantity", "settled", "version"});

// Returns "" for a value that is missing, null or empty.
std::string cell_text(std::optional<json::Value> value) {
  if (!value || value->is_null()) return "";
  if (!value->is_object() && !value->is_array()) return std::string(value->text());
  return value->empty() ? "" : json::to_string(*value);
}

// Returns a table with a row for each object and a column for each key, or "" for an empty array.
std::string table_of(std::optional<json::Value> array,
                     std::initializer_list<std::string_view> keys) {
  if (!array || array->empty()) return "";
  std::vector<std::string> heading;
  std::vector<std::size_t> numeric;
  for (const std::string_view key : keys) {
    if (std::ranges::count(kNumericKeys, key) > 0) numeric.push_back(heading.size());
    heading.push_back(boost::to_upper_copy(std::string(key)));
  }
  TextTable table(std::move(numeric));
  table.add(std::move(heading));
  for (const json::Value object : *array) {
    std::vector<std::string> row;
    for (const std::string_view key : keys) row.push_back(cell_text(object.find(key)));
    table.add(std::move(row));
  }
  return table.to_string();
}

std::string section(std::string_view title, std::string_view table) {
  return table.empty() ? "" : fmt::format("\n{}\n{}", title, table);
}

std::string show_order(json::Value order) {
  TextTable fields;
  for (const json::Value field : order) {
    if (!field.is_array()) fields.add({std::string(field.key()), cell_text(field)});
  }
  return fields.to_string() +
         section("Items",
                 table_of(order.find("items"), {"sku", "name", "quantity", "price", "detail"})) +
         section("Refunds", table_of(order.find("refunds"), {"ref", "amount", "at"})) +
         section("History",
                 table_of(order.find("history"), {"version", "at", "status", "settled"}));
}

std::string show_order_page(json::Value page) {
  std::string text = table_of(page.find("data"), {"id", "created_at", "ref", "buyer", "seller",
                                                  "type", "status", "amount", "symbol"});
  if (text.empty()) text = "No orders.\n";
  if (const std::string total = cell_text(page.find("total")); !total.empty()) {
    text += fmt::format("Total: {}\n", escape_controls(total));
  }
  if (const std::string cursor = cell_text(page.find("next_cursor")); !cursor.empty()) {
    text += fmt::format("Next page: --cursor {}\n", escape_controls(cursor));
  }
  return text;
}

std::string show_balances(json::Value balances) {
  const std::string text = table_of(balances.find("data"), {"symbol", "balance"});
  return text.empty() ? "No entries.\n" : text;
}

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

struct ServerQuery {
  std::vector<std::string> path;
  std::span<const Flag> flags;
  std::string (*show)(json::Value reply);
};

Result<Exit> run_query(const ServerQuery& query, const Arguments& arguments,
                       const Settings& settings) {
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
      !arguments.has("--ref")) {
    return invalid_parameter("list", "needs --buyer, --seller, --party or --ref");
  }
  return run_query({{"v1", "orders"}, list_flags(), show_order_page}, arguments, settings);
}

Result<Exit> run_balance(const Arguments& arguments, const Settings& settings) {
  const std::string party = arguments.text("PARTY").value_or("");
  TRY(check_name(party, "PARTY"));
  return run_query({{"v1", "accounts", party, "balances"}, kBalanceFlags, show_balances}, arguments,
                   settings);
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
          .summary = "List the orders of a buyer, a seller or an order number",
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
          .flags = joined(kBalanceFlags,
                          {{"PARTY", "", "A buyer or a seller", Occurs::kOnce}, kJsonFlag}),
          .settings = {"server"},
          .run = run_balance};
}

}  // namespace orderbase::cli
