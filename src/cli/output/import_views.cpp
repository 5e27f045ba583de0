#include "cli/output/import_views.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "cli/output/progress_meter.h"
#include "importer/jobs/job_json.h"
#include "orders/command_json.h"
#include "orders/order_json.h"

namespace orderbase::cli {
namespace {

using importer::Field;
using importer::FilePlan;
using importer::Mapping;
using importer::ReadSpec;

// Lists are cut to this length, because a folder may hold thousands of files.
constexpr std::size_t kMaxShown = 10;

std::string first_few(const std::vector<std::string>& texts, std::size_t most = kMaxShown) {
  const std::size_t shown = std::min(texts.size(), most);
  return fmt::format("{}{}", fmt::join(std::span(texts).first(shown), ", "),
                     shown < texts.size() ? fmt::format(" and {} more", texts.size() - shown) : "");
}

// Returns "" for a field that gets no value.
std::string describe_origin(const Mapping& mapping, Field field) {
  const Mapping::Origin& origin = mapping.origin(field);
  if (origin.column) {
    return fmt::format("{} {}{}", origin.parts.empty() ? "column" : "columns", excerpt(origin.name),
                       origin.fallback.empty() ? "" : ", or if empty " + excerpt(origin.fallback));
  }
  if (!origin.fallback.empty()) return "always " + excerpt(origin.fallback);
  if (field == Field::kRef) return "made from the file's content and the row's position";
  if (field == Field::kAmount) return "the sum of the items";
  if (field == Field::kCreatedAt) return "the time of the import";
  return "";
}

std::string describe_others(const ReadSpec& spec) {
  constexpr std::size_t kMaxColumns = 30;
  std::vector<std::string> names;
  for (const auto* columns : {&spec.mapping.other_columns(), &spec.mapping.other_item_columns()}) {
    for (const std::size_t column : *columns)
      names.push_back(excerpt(spec.layout.columns[column].name));
  }
  return first_few(names, kMaxColumns);
}

std::string describe_namesake(const ReadSpec& spec, const importer::FieldInfo& info) {
  const std::optional<std::size_t> column = spec.mapping.origin(info.field).namesake;
  if (!column) return "";
  const std::string option =
      fmt::format("{}={}", info.name, importer::option_name(spec.layout, *column));
  return fmt::format("only detail. To make it the order's {}, add {}", info.name,
                     importer::shell_words({{"--map", option}}));
}

// Lists only the statuses that are translated or rejected.
std::string describe_statuses(const FilePlan& file) {
  std::vector<std::string> texts;
  for (const std::string& theirs : file.survey.notation.statuses()) {
    const std::optional<std::string_view> ours = file.spec.statuses->find(theirs);
    if (ours != theirs)
      texts.push_back(fmt::format("{} is {}", excerpt(theirs), ours.value_or("rejected")));
  }
  return fmt::to_string(fmt::join(texts, ", "));
}

std::string describe_times(const ReadSpec& spec) {
  if (!spec.mapping.has(Field::kCreatedAt)) return "";
  const std::optional<importer::DateOrder> order = spec.times.order;
  return fmt::format(
      "{}in {} unless they name a zone",
      order ? fmt::format("{}, ", importer::kDateOrderNames[static_cast<std::size_t>(*order)]) : "",
      spec.mapping.origin(Field::kCreatedAt).heading.offset ? "their column's zone"
                                                            : spec.times.zone.name());
}

std::string describe_reading(const FilePlan& file) {
  const ReadSpec& spec = file.spec;
  if (spec.layout.is_export)
    return "  an export: ids, histories and refunds are restored\n"
           "  it has no counters or boards: if the old store has any, see \"Moving them\" in "
           "docs/counters.md\n";
  TextTable table;
  const auto add = [&](std::string_view name, std::string text) {
    if (!text.empty()) table.add({"", std::string(name), std::move(text)});
  };
  for (const importer::FieldInfo& info : importer::all_fields()) {
    add(info.name, describe_origin(spec.mapping, info.field));
  }
  add("detail", describe_others(spec));
  for (const importer::FieldInfo& info : importer::all_fields())
    add(fmt::format("({})", info.name), describe_namesake(spec, info));
  add("(statuses)", describe_statuses(file));
  add("(swapped)",
      spec.mapping.swap_when().empty() ? "" : counted(file.survey.swapped_rows, "row"));
  add("(times)", describe_times(spec));
  add("(numbers)",
      spec.decimal_mark == importer::DecimalMark::kComma ? "with a decimal comma" : "");
  add("(credits)", spec.signs.credits_are_negative ? "an amount with CR is negative" : "");
  add("(refunds)", spec.signs.refunds_are_negative ? "written with a minus" : "");
  const std::uint64_t header_line = spec.layout.header ? spec.layout.header->line() : 0;
  add("(header)", header_line > 1
                      ? fmt::format("on line {}; what is above it is passed over", header_line)
                      : "");
  return table.to_string();
}

std::string describe_remarks(const importer::Plan& plan) {
  std::string text;
  std::uint64_t count = 0;
  std::size_t shown = 0;
  for (const FilePlan& file : plan.files) {
    count += file.survey.non_data_rows.count;
    for (const auto& [line, row] : file.survey.non_data_rows.examples) {
      if (++shown > kMaxShown) break;
      text += fmt::format("  {}\n", escape_controls(fmt::format("{}: line {}: {}",
                                                                file.spec.source.name, line, row)));
    }
  }
  if (count == 0) return "";
  return fmt::format("Passed over as headers, notes or totals ({}):\n{}", with_thousands(count),
                     text);
}

void write_imported(json::Writer& out, const Command& command) {
  if (const auto* restore = std::get_if<RestoreOrder>(&command))
    return write_order(out, restore->order);
  write_create(out, std::get<CreateOrder>(command));
}

std::string command_json(const Command& order) {
  std::string text;
  json::Writer out(text);
  write_imported(out, order);
  return text;
}

// A preview is cut short, because an order may have thousands of items.
std::string shortened(std::string text) {
  constexpr std::size_t kMaxBytes = 600;
  if (text.size() <= kMaxBytes) return text;
  text.resize(text.rfind(',', kMaxBytes));
  return text + ", ...";
}

TextTable row_counts(const importer::ImportCounts& counts) {
  TextTable table({1});
  table.add({"Rows read", with_thousands(counts.rows)});
  table.add({"Rows rejected", with_thousands(counts.rejected)});
  table.add({"Rows skipped", with_thousands(counts.skipped)});
  return table;
}

std::string with_totals(TextTable table, const importer::ImportCounts& counts) {
  for (const auto& [symbol, total] : counts.totals) {
    table.add({"Total", total.to_string(), symbol});
    if (const auto settled = counts.settled.find(symbol); settled != counts.settled.end())
      table.add({"  settled", settled->second.to_string(), symbol});
  }
  return table.to_string();
}

}  // namespace

std::string text_of(const importer::Plan& plan) {
  struct FileGroup {
    std::vector<std::string> names;
    std::uint64_t rows = 0;
  };
  std::map<std::string, FileGroup> by_reading;
  for (const FilePlan& file : plan.files) {
    FileGroup& group = by_reading[describe_reading(file)];
    group.names.push_back(file.spec.source.name);
    group.rows += file.survey.rows;
  }
  std::string text;
  for (const auto& [spec, group] : by_reading) {
    text += fmt::format("{}: {}, read as\n{}", escape_controls(first_few(group.names, 3)),
                        counted(group.rows, "row"), spec);
  }
  if (!plan.left_out.empty()) {
    text += fmt::format("Left out as empty, rejects or not data: {}\n",
                        escape_controls(first_few(plan.left_out)));
  }
  return text + describe_remarks(plan);
}

std::string text_of(const importer::ImportCounts& counts) {
  TextTable table = row_counts(counts);
  table.add({"Orders created", with_thousands(counts.created)});
  table.add({"Orders that existed", with_thousands(counts.exists)});
  table.add({"Orders updated", with_thousands(counts.updated)});
  return with_totals(std::move(table), counts);
}

std::string json_of(const importer::ImportCounts& counts) {
  std::string text;
  json::Writer out(text);
  out.begin_object();
  importer::write_import_counts(out, counts);
  out.end_object();
  return text + '\n';
}

std::string text_of(const importer::DryRunResult& dry_run_result) {
  std::string text = dry_run_result.first_orders.empty() ? "" : "The first orders:\n";
  for (const Command& order : dry_run_result.first_orders) {
    text += fmt::format("  {}\n", escape_controls(shortened(command_json(order))));
  }
  TextTable table = row_counts(dry_run_result.counts);
  table.add({"Orders", with_thousands(dry_run_result.counts.created)});
  return text + with_totals(std::move(table), dry_run_result.counts) + "Nothing was written.\n";
}

std::string json_of(const importer::DryRunResult& dry_run_result) {
  std::string text;
  json::Writer out(text);
  out.begin_object();
  importer::write_import_counts(out, dry_run_result.counts);
  out.key("first_orders").begin_array();
  for (const Command& order : dry_run_result.first_orders) write_imported(out, order);
  out.end_array().end_object();
  return text + '\n';
}

}  // namespace orderbase::cli
