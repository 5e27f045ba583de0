#include "cli/order_file.h"

#include <iterator>
#include <string>

#include <fmt/format.h>

#include "cli/progress_meter.h"
#include "json/document.h"
#include "orders/order_json.h"

namespace orderbase::cli {
namespace {

std::string json_line(const CreateOrder& order) {
  std::string line;
  json::Writer out(line);
  write_create(out, order);
  return std::move(line) + '\n';
}

// The keys or the values of the order's detail, each after a comma.
std::string detail_cells(const CreateOrder& order, std::string_view (json::Value::*part)() const) {
  const json::Document detail = json::Document::parse(order.detail.value_or("{}")).value();
  std::string cells;
  for (const json::Value member : detail.root()) cells += fmt::format(",{}", (member.*part)());
  return cells;
}

std::string csv_header(const CreateOrder& sample) {
  return fmt::format(
      "ref,created_at,buyer,seller,type,status,symbol,amount{},sku,item_name,quantity,price\n",
      detail_cells(sample, &json::Value::key));
}

// Generated orders have every field, and no text that needs quotes.
// NOLINTBEGIN(bugprone-unchecked-optional-access)
std::string csv_rows(const CreateOrder& order) {
  const std::string shared =
      fmt::format("{},{},{},{},{},{},{},{}{}", *order.ref, format_time(*order.created_at),
                  order.buyer, order.seller, *order.type, *order.status, order.symbol,
                  order.amount.to_string(), detail_cells(order, &json::Value::text));
  std::string rows;
  for (const Item& item : *order.items) {
    fmt::format_to(std::back_inserter(rows), "{},{},{},{},{}\n", shared, *item.sku, *item.name,
                   item.quantity->to_string(), item.price->to_string());
  }
  return rows;
}
// NOLINTEND(bugprone-unchecked-optional-access)

}  // namespace

void write_orders(std::ostream& out, const generator::Generator& generator, std::uint64_t count,
                  FileFormat format) {
  constexpr std::uint64_t kOrdersAStep = 10'000;
  const bool is_csv = format == FileFormat::kCsv;
  if (is_csv) out << csv_header(generator.order(0));
  ProgressMeter progress("orders");
  for (std::uint64_t index = 0; index < count && out; ++index) {
    const CreateOrder order = generator.order(index);
    out << (is_csv ? csv_rows(order) : json_line(order));
    if (index % kOrdersAStep == 0) progress.show_bar(index, count);
  }
}

}  // namespace orderbase::cli
