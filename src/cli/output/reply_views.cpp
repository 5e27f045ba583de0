#include "cli/output/reply_views.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "cli/output/terminal.h"
#include "json/writer.h"

namespace orderbase::cli {
namespace {

using ColumnKeys = std::initializer_list<std::string_view>;

constexpr auto kNumericKeys =
    std::to_array<std::string_view>({"amount", "available", "balance", "held", "id", "order_id",
                                     "price", "quantity", "refunded", "settled", "version"});

// Returns "" for a value that is missing, null or empty.
std::string cell_text(std::optional<json::Value> value) {
  if (!value || value->is_null()) return "";
  if (!value->is_object() && !value->is_array()) return std::string(value->text());
  return value->empty() ? "" : json::to_string(*value);
}

bool any_object_has(json::Value array, std::string_view key) {
  bool found = false;
  for (const json::Value object : array) found = found || !cell_text(object.find(key)).empty();
  return found;
}

// Returns a table with a row for each object and a column for each key, or "" for an empty array.
// One of `rare_keys` gets a column only if some object has it.
std::string table_of(std::optional<json::Value> array, ColumnKeys usual_keys,
                     ColumnKeys rare_keys = {}) {
  if (!array || array->empty()) return "";
  std::vector<std::string_view> keys(usual_keys);
  for (const std::string_view key : rare_keys) {
    if (any_object_has(*array, key)) keys.push_back(key);
  }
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
    row.reserve(keys.size());
    for (const std::string_view key : keys) row.push_back(cell_text(object.find(key)));
    table.add(std::move(row));
  }
  return table.to_string();
}

std::string section(std::string_view title, std::string_view table) {
  return table.empty() ? "" : fmt::format("\n{}\n{}", title, table);
}

// Returns the page's table or else `if_empty`, with its total and its cursor.
std::string page_text(json::Value page, const std::string& table, std::string_view if_empty) {
  std::string text = table.empty() ? fmt::format("{}\n", if_empty) : table;
  if (const std::string total = cell_text(page.find("total")); !total.empty())
    text += fmt::format("Total: {}\n", escape_controls(total));
  if (const std::string cursor = cell_text(page.find("next_cursor")); !cursor.empty())
    text += fmt::format("Next page: --cursor {}\n", escape_controls(cursor));
  return text;
}

// The last version has all that the order holds.
std::optional<json::Value> present_holds(json::Value order) {
  std::optional<json::Value> holds;
  if (const std::optional<json::Value> history = order.find("history")) {
    for (const json::Value version : *history) holds = version.find("holds");
  }
  return holds;
}

}  // namespace

std::string show_order(json::Value order) {
  TextTable fields;
  for (const json::Value field : order) {
    if (!field.is_array() || field.key() == "tags")
      fields.add({std::string(field.key()), cell_text(field)});
  }
  return fields.to_string() +
         section("Items",
                 table_of(order.find("items"), {"sku", "name", "quantity", "price", "detail"})) +
         section("Legs", table_of(order.find("legs"), {"name", "from", "to", "symbol", "amount",
                                                       "settled", "refunded", "refundable"})) +
         section("Holds", table_of(present_holds(order), {"party", "symbol", "amount"})) +
         section("Refunds", table_of(order.find("refunds"), {"ref", "amount", "at"},
                                     {"reason", "items", "legs"})) +
         section("History", table_of(order.find("history"), {"version", "at", "status", "settled"},
                                     {"override", "expired"}));
}

std::string show_order_page(json::Value page) {
  const std::string table = table_of(
      page.find("data"),
      {"id", "created_at", "ref", "buyer", "seller", "type", "status", "amount", "symbol"});
  return page_text(page, table, "No orders.");
}

std::string show_balances(json::Value balances) {
  const std::string table =
      table_of(balances.find("data"), {"symbol", "balance"}, {"held", "available"});
  return page_text(balances, table, "No entries.");
}

std::string show_account_page(json::Value page) {
  const std::string table =
      table_of(page.find("data"), {"party", "symbol", "balance"}, {"held", "available"});
  return page_text(page, table, "No accounts.");
}

std::string show_entry_page(json::Value page) {
  const std::string table = table_of(
      page.find("data"),
      {"at", "order_id", "ref", "type", "counterparty", "amount", "balance", "symbol"}, {"leg"});
  return page_text(page, table, "No entries.");
}

std::string show_rules(std::span<const Rule> rules) {
  if (rules.empty()) return "No rules.\n";
  TextTable table;
  table.add({"NAME", "PARTY", "PREFIX", "SYMBOL", "MIN_BALANCE", "DECIMALS"});
  for (const Rule& rule : rules) {
    const std::string floor = rule.min_balance ? rule.min_balance->to_string() : "";
    table.add({rule.name, rule.party.value_or(""),
               rule.prefix ? fmt::format("\"{}\"", *rule.prefix) : "", rule.symbol.value_or(""),
               rule.is_exempt ? "none" : floor,
               rule.decimals ? std::to_string(*rule.decimals) : ""});
  }
  return table.to_string();
}

}  // namespace orderbase::cli
