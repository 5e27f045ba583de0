#include "cli/views.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>
#include <vector>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "cli/output.h"
#include "json/writer.h"

namespace orderbase::cli {
namespace {

constexpr auto kNumericKeys = std::to_array<std::string_view>(
    {"amount", "balance", "id", "price", "quantity", "settled", "version"});

// Empty for what is missing, null or has nothing in it.
std::string text_of(std::optional<json::Value> value) {
  if (!value || value->is_null()) return "";
  if (!value->is_object() && !value->is_array()) return std::string(value->text());
  return value->empty() ? "" : json::to_string(*value);
}

// A row for each object of an array, and a column for each of `keys`. Empty for an empty array.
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
    for (const std::string_view key : keys) row.push_back(text_of(object.find(key)));
    table.add(std::move(row));
  }
  return table.to_string();
}

std::string section(std::string_view title, std::string_view table) {
  return table.empty() ? "" : fmt::format("\n{}\n{}", title, table);
}

}  // namespace

std::string show_order(json::Value order) {
  TextTable fields;
  for (const json::Value field : order) {
    if (!field.is_array()) fields.add({std::string(field.key()), text_of(field)});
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
  if (const std::string total = text_of(page.find("total")); !total.empty()) {
    text += fmt::format("Total: {}\n", harmless(total));
  }
  if (const std::string cursor = text_of(page.find("next_cursor")); !cursor.empty()) {
    text += fmt::format("Next page: --cursor {}\n", harmless(cursor));
  }
  return text;
}

std::string show_balances(json::Value balances) {
  const std::string text = table_of(balances.find("data"), {"symbol", "balance"});
  return text.empty() ? "No entries.\n" : text;
}

}  // namespace orderbase::cli
