#include "backoffice/export_format.h"

#include <fmt/format.h>

#include "backoffice/words.h"
#include "orders/money_json.h"
#include "orders/order_json.h"

namespace orderbase::backoffice {
namespace {

// By the first character that shows, since some spreadsheets trim a cell or read ＝ as =.
bool starts_a_formula(std::string_view text) {
  const std::string folded = folded_words(text);
  const std::size_t first = folded.find_first_not_of(" \"");
  return first != std::string::npos && folded.find_first_of("=+-@") == first;
}

// Of all that reads as a number, only a short whole one is shown as it was written.
bool would_lose_digits(std::string_view text) {
  constexpr std::size_t kKeptDigits = 15;
  constexpr std::string_view kDigits = "0123456789";
  if (text.find_first_not_of(kDigits) == std::string_view::npos)
    return text.size() > kKeptDigits || (text.size() > 1 && text.front() == '0');
  return text.find_first_of(kDigits) == 0 &&
         text.find_first_not_of("0123456789.eE+") == std::string_view::npos;
}

void append_cell(std::string& row, std::string_view text) {
  row += '"';
  for (const char byte : text) row.append(byte == '"' ? 2 : 1, byte);
  row += "\",";
}

void append_json_cell(std::string& row, std::string_view text) {
  std::string escaped;
  for (const char& byte : text) escaped += byte == ';' ? "\\u003b" : std::string_view(&byte, 1);
  append_cell(row, escaped);
}

// An empty list gives an empty cell.
template <typename List, typename Write>
void append_list_cell(std::string& row, const List& list, Write write) {
  if (list.empty()) return row.push_back(',');
  std::string text;
  json::Writer out(text);
  write(out, list);
  append_json_cell(row, text);
}

void append_csv(std::string& row, const Order& order) {
  append_name_cell(row, std::to_string(order.id));
  append_name_cell(row, order.ref.value_or(""));
  for (const auto* name : {&order.buyer, &order.seller, &order.type, &order.symbol})
    append_name_cell(row, *name);
  row += order.amount.to_string() + ',';
  append_name_cell(row, order.status());
  row += fmt::format("{},{},", order.settled().to_string(), order.refunded.to_string());
  std::string items;
  json::Writer out(items);
  write_item_list(out, order.items);
  append_json_cell(row, items);
  append_json_cell(row, order.detail.empty() ? "{}" : order.detail);
  row += fmt::format("{},{},{},", format_time(order.created_at), format_time(order.updated_at()),
                     order.version());
  append_list_cell(row, order.legs, write_legs);
  append_list_cell(row, order.tags, write_tags);
  row += order.hold ? "true," : ",";
  if (order.expires_at) row += format_time(*order.expires_at);
  row += "\r\n";
}

}  // namespace

// Where decimals have a comma, a spreadsheet starts a cell at each semicolon, in quotes or not.
void append_name_cell(std::string& row, std::string_view name) {
  std::string text = starts_a_formula(name) || would_lose_digits(name) ? "'" : "";
  for (std::size_t i = 0; i < name.size(); ++i) {
    text += name[i];
    if (name[i] == ';' && starts_a_formula(name.substr(i + 1))) text += '\'';
  }
  append_cell(row, text);
}

Result<ExportFormat> parse_export_format(std::string_view name, std::string_view param) {
  if (name == "jsonl") return ExportFormat::kJsonLines;
  if (name == "csv") return ExportFormat::kCsv;
  return invalid_parameter(param, fmt::format("must be jsonl or csv, not {}", excerpt(name)));
}

std::string_view export_head(ExportFormat format) {
  if (format == ExportFormat::kJsonLines) return "";
  // Without the mark, Excel reads UTF-8 as the system's own encoding.
  return "\ufeff"
         "id,ref,buyer,seller,type,symbol,amount,status,settled,refunded,items,detail,created_at,"
         "updated_at,version,legs,tags,hold,expires_at\r\n";
}

void append_exported(std::string& text, const Order& order, ExportFormat format) {
  if (format == ExportFormat::kCsv) return append_csv(text, order);
  json::Writer out(text);
  write_exported(out, order);
  text += '\n';
}

}  // namespace orderbase::backoffice
