#include "importer/rows/reject_format.h"

#include <algorithm>
#include <array>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/rows/csv_reader.h"
#include "importer/values/cells.h"
#include "json/writer.h"

namespace orderbase::importer {
namespace {

constexpr std::array<std::string_view, 4> kRejectColumns{"rejected_file", "rejected_line",
                                                         "rejected_reason", "rejected_context"};

// Whether a spreadsheet would run the cell. Such a cell gets a leading apostrophe, which reading
// removes.
bool is_formula(std::string_view cell) {
  const std::string_view bare =
      trimmed(cell.substr(std::min(cell.size(), cell.find_first_not_of('\''))));
  if (bare.starts_with('=') || bare.starts_with('@')) return true;
  const bool has_sign = bare.starts_with('+') || bare.starts_with('-');
  return has_sign && bare.find_first_not_of("0123456789.,+- ") != std::string_view::npos;
}

bool is_guarded(std::string_view cell) {
  return cell.starts_with('\'') && is_formula(cell);
}

std::string guarded(std::string_view cell) {
  return quoted_cell(is_formula(cell) ? fmt::format("'{}", cell) : std::string(cell));
}

std::string unguarded(std::string_view cell) {
  return quoted_cell(cell.substr(is_guarded(cell) ? 1 : 0));
}

std::string quoted_if_needed(std::string_view cell, std::string_view delimiter) {
  const bool is_plain = cell.find_first_of("\"\r\n") == std::string::npos &&
                        cell.find(delimiter) == std::string::npos && !cell.empty() &&
                        !is_formula(cell);
  return is_plain ? std::string(cell) : guarded(cell);
}

// If `applies` is true of any cell, rewrites every cell with `spell`. Otherwise the record is
// unchanged.
std::string respelled(std::string_view record, std::string_view delimiter,
                      bool (*applies)(std::string_view), std::string (*spell)(std::string_view)) {
  const Cells cells = CsvReader::split(record, delimiter);
  std::vector<std::string> spelled;
  bool is_needed = false;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    is_needed = is_needed || applies(cells[column]);
    spelled.push_back(spell(cells[column]));
  }
  return is_needed ? fmt::to_string(fmt::join(spelled, delimiter)) : std::string(record);
}

std::string wrap_csv(const Row& row, const Rejection& rejection, std::string_view delimiter) {
  return fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}{5}\n", delimiter, guarded(rejection.file),
                     quoted_if_needed(std::to_string(row.line()), delimiter),
                     guarded(rejection.reason), guarded(rejection.context.to_string()),
                     respelled(row.text, delimiter, is_formula, guarded));
}

std::string wrap_json(const Row& row, const Rejection& rejection) {
  std::string on_one_line = row.text;
  std::ranges::replace_if(
      on_one_line, [](char c) { return c == '\r' || c == '\n'; }, ' ');
  std::string text;
  json::Writer out(text);
  out.begin_object();
  out.key("rejected_file").string(rejection.file);
  out.key("rejected_line").number(row.line());
  out.key("rejected_reason").string(rejection.reason);
  out.key("rejected_context").string(rejection.context.to_string());
  out.key("rejected_members").begin_array();
  for (const std::string_view member : rejection.members) out.string(member);
  out.end_array();
  out.key("rejected_row").raw(on_one_line);
  out.end_object();
  return text + '\n';
}

std::string_view value_in(std::string_view context, std::string_view name) {
  const std::size_t start = context.find(name);
  if (start == std::string_view::npos) return {};
  const std::string_view rest = context.substr(start + name.size());
  return rest.substr(0, rest.find(' '));
}

}  // namespace

std::string RejectContext::to_string() const {
  std::vector<std::string> parts;
  if (date_order) {
    parts.push_back(
        fmt::format("dates={}", kDateOrderNames[static_cast<std::size_t>(*date_order)]));
  }
  if (decimal_mark)
    parts.emplace_back(decimal_mark == DecimalMark::kPoint ? "decimal=point" : "decimal=comma");
  if (signs.credits_are_negative) parts.emplace_back("credits=minus");
  if (signs.refunds_are_negative) parts.emplace_back("refunds=minus");
  if (has_legs) parts.emplace_back("legs=yes");
  if (spare_cells > 0) parts.push_back(fmt::format("spare={}", spare_cells));
  if (as_of) parts.push_back("as_of=" + format_time(*as_of));
  if (!ref.empty()) parts.push_back("ref=" + ref);
  return fmt::to_string(fmt::join(parts, " "));
}

RejectContext RejectContext::parse(std::string_view text) {
  RejectContext context{.date_order = date_order_named(value_in(text, "dates=")),
                        .spare_cells = parse_unsigned(value_in(text, "spare=")).value_or(0),
                        .has_legs = value_in(text, "legs=") == "yes",
                        .ref = std::string(value_in(text, "ref="))};
  context.signs = {value_in(text, "credits=") == "minus", value_in(text, "refunds=") == "minus"};
  if (const std::string_view mark = value_in(text, "decimal="); !mark.empty()) {
    context.decimal_mark = mark == "comma" ? DecimalMark::kComma : DecimalMark::kPoint;
  }
  if (const std::string_view time = value_in(text, "as_of="); !time.empty()) {
    if (const Result<Timestamp> as_of = parse_time(time, "as_of")) context.as_of = *as_of;
  }
  return context;
}

std::string rejects_header(const Layout& layout) {
  if (layout.is_json()) return "";
  std::vector<std::string> cells(kRejectColumns.begin(), kRejectColumns.end());
  for (const Column& column : layout.columns) cells.push_back(column.heading);
  for (std::string& cell : cells) cell = quoted_if_needed(cell, layout.delimiter);
  return fmt::format("{}\n", fmt::join(cells, layout.delimiter));
}

std::string wrap_reject(const Row& row, const Rejection& rejection, const Layout& layout) {
  return layout.is_json() ? wrap_json(row, rejection) : wrap_csv(row, rejection, layout.delimiter);
}

bool is_rejects_header(const Row& record) {
  for (std::size_t column = 0; column < kRejectColumns.size(); ++column) {
    if (record.cells[column] != kRejectColumns[column]) return false;
  }
  return true;
}

Row unwrap_csv_reject(Row record, std::string_view delimiter) {
  record.context = record.cells[kRejectColumns.size() - 1];
  std::size_t length = 0;
  bool quoted = false;
  for (std::size_t left = kRejectColumns.size(); left > 0 && length < record.text.size();
       ++length) {
    if (record.text[length] == '"') quoted = !quoted;
    if (quoted || !std::string_view(record.text).substr(length).starts_with(delimiter)) continue;
    --left;
    length += delimiter.size() - 1;
  }
  record.text = respelled(record.text.substr(length), delimiter, is_guarded, unguarded);
  const Cells cells = CsvReader::split(record.text, delimiter);
  record.cells = {};
  for (std::size_t i = 0; i < cells.size(); ++i) record.cells.push_back(content_of(cells[i]));
  return record;
}

json::Value unwrap_json_reject(json::Value root) {
  // A row that was rejected again while it was still invalid JSON is wrapped twice.
  while (json_reject_context(root)) root = root.find("rejected_row").value_or(root);
  return root;
}

std::optional<std::string_view> json_reject_context(json::Value root) {
  if (!root.is_object() || root.empty() || !(*root.begin()).key().starts_with("rejected_"))
    return {};
  const std::optional<json::Value> row = root.find("rejected_row");
  const std::optional<json::Value> context = root.find("rejected_context");
  if (!row || !context) return std::nullopt;
  return json_reject_context(*row).value_or(context->text());
}

std::vector<std::string> json_reject_members(json::Value root) {
  std::vector<std::string> names;
  if (const std::optional<json::Value> members = root.find("rejected_members");
      members && members->is_array()) {
    for (const json::Value name : *members) names.emplace_back(name.text());
  }
  return names;
}

}  // namespace orderbase::importer
