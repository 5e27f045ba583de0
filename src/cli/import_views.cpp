#include "cli/import_views.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "cli/progress_meter.h"
#include "importer/jobs/job_json.h"
#include "orders/order_json.h"

namespace orderbase::cli {
namespace {

using importer::Field;
using importer::FilePlan;
using importer::Mapping;
using importer::Reading;

// A folder may hold thousands.
constexpr std::size_t kMostShown = 10;

std::string first_few(const std::vector<std::string>& texts, std::size_t most = kMostShown) {
  const std::size_t shown = std::min(texts.size(), most);
  return fmt::format("{}{}", fmt::join(std::span(texts).first(shown), ", "),
                     shown < texts.size() ? fmt::format(" and {} more", texts.size() - shown) : "");
}

// Empty for a field that gets no value.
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

std::string describe_others(const Reading& reading) {
  constexpr std::size_t kMostColumns = 30;
  std::vector<std::string> names;
  for (const auto* columns :
       {&reading.mapping.other_columns(), &reading.mapping.other_item_columns()}) {
    for (const std::size_t column : *columns)
      names.push_back(excerpt(reading.layout.columns[column].name));
  }
  return first_few(names, kMostColumns);
}

// Only those that are not spelled as they will be stored.
std::string describe_statuses(const FilePlan& file) {
  std::vector<std::string> texts;
  for (const std::string& theirs : file.survey.evidence.statuses()) {
    const std::optional<std::string_view> ours = file.reading.statuses->find(theirs);
    if (ours != theirs)
      texts.push_back(fmt::format("{} is {}", excerpt(theirs), ours.value_or("rejected")));
  }
  return fmt::to_string(fmt::join(texts, ", "));
}

std::string describe_times(const Reading& reading) {
  if (!reading.mapping.has(Field::kCreatedAt)) return "";
  const std::optional<importer::DateOrder> order = reading.times.order;
  return fmt::format(
      "{}in {} unless they name a zone",
      order ? fmt::format("{}, ", importer::kDateOrderNames[static_cast<std::size_t>(*order)]) : "",
      reading.mapping.origin(Field::kCreatedAt).heading.offset ? "their column's zone"
                                                               : reading.times.zone.name());
}

std::string describe_reading(const FilePlan& file) {
  const Reading& reading = file.reading;
  if (reading.layout.is_export)
    return "  an export: ids, histories and refunds are restored\n"
           "  it has no counters or boards: if the old store has any, see \"Moving them\" in "
           "docs/counters.md\n";
  TextTable table;
  const auto add = [&](std::string_view name, std::string text) {
    if (!text.empty()) table.add({"", std::string(name), std::move(text)});
  };
  for (const importer::FieldInfo& info : importer::all_fields()) {
    add(info.name, describe_origin(reading.mapping, info.field));
  }
  add("detail", describe_others(reading));
  add("(statuses)", describe_statuses(file));
  add("(swapped)",
      reading.mapping.swap_when().empty() ? "" : counted(file.survey.swapped_rows, "row"));
  add("(times)", describe_times(reading));
  add("(numbers)",
      reading.decimal_mark == importer::DecimalMark::kComma ? "with a decimal comma" : "");
  add("(credits)", reading.signs.credits_are_negative ? "an amount with CR is negative" : "");
  add("(refunds)", reading.signs.refunds_are_negative ? "written with a minus" : "");
  const std::uint64_t header_line = reading.layout.header ? reading.layout.header->line() : 0;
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
    count += file.survey.remarks.count;
    for (const auto& [line, row] : file.survey.remarks.examples) {
      if (++shown > kMostShown) break;
      text += fmt::format(
          "  {}\n", harmless(fmt::format("{}: line {}: {}", file.reading.source.name, line, row)));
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

std::string json_of(const Command& order) {
  std::string text;
  json::Writer out(text);
  write_imported(out, order);
  return text;
}

// An order may have thousands of items.
std::string shortened(std::string text) {
  constexpr std::size_t kMostBytes = 600;
  if (text.size() <= kMostBytes) return text;
  text.resize(text.rfind(',', kMostBytes));
  return text + ", ...";
}

TextTable row_counts(const importer::Tally& tally) {
  TextTable table({1});
  table.add({"Rows read", with_thousands(tally.rows)});
  table.add({"Rows rejected", with_thousands(tally.rejected)});
  table.add({"Rows skipped", with_thousands(tally.skipped)});
  return table;
}

std::string with_totals(TextTable table, const importer::Tally& tally) {
  for (const auto& [symbol, total] : tally.totals) {
    table.add({"Total", total.to_string(), symbol});
    if (const auto settled = tally.settled.find(symbol); settled != tally.settled.end())
      table.add({"  settled", settled->second.to_string(), symbol});
  }
  return table.to_string();
}

}  // namespace

std::string text_of(const importer::Plan& plan) {
  struct Alike {
    std::vector<std::string> names;
    std::uint64_t rows = 0;
  };
  std::map<std::string, Alike> by_reading;
  for (const FilePlan& file : plan.files) {
    Alike& alike = by_reading[describe_reading(file)];
    alike.names.push_back(file.reading.source.name);
    alike.rows += file.survey.rows;
  }
  std::string text;
  for (const auto& [reading, alike] : by_reading) {
    text += fmt::format("{}: {}, read as\n{}", harmless(first_few(alike.names, 3)),
                        counted(alike.rows, "row"), reading);
  }
  if (!plan.left_out.empty()) {
    text += fmt::format("Left out as empty, rejects or not data: {}\n",
                        harmless(first_few(plan.left_out)));
  }
  return text + describe_remarks(plan);
}

std::string text_of(const importer::Tally& tally) {
  TextTable table = row_counts(tally);
  table.add({"Orders created", with_thousands(tally.created)});
  table.add({"Orders that existed", with_thousands(tally.exists)});
  table.add({"Orders updated", with_thousands(tally.updated)});
  return with_totals(std::move(table), tally);
}

std::string json_of(const importer::Tally& tally) {
  std::string text;
  json::Writer out(text);
  out.begin_object();
  importer::write_tally(out, tally);
  out.end_object();
  return text + '\n';
}

std::string text_of(const importer::Rehearsal& rehearsal) {
  std::string text = rehearsal.first_orders.empty() ? "" : "The first orders:\n";
  for (const Command& order : rehearsal.first_orders) {
    text += fmt::format("  {}\n", harmless(shortened(json_of(order))));
  }
  TextTable table = row_counts(rehearsal.tally);
  table.add({"Orders", with_thousands(rehearsal.tally.created)});
  return text + with_totals(std::move(table), rehearsal.tally) + "Nothing was written.\n";
}

std::string json_of(const importer::Rehearsal& rehearsal) {
  std::string text;
  json::Writer out(text);
  out.begin_object();
  importer::write_tally(out, rehearsal.tally);
  out.key("first_orders").begin_array();
  for (const Command& order : rehearsal.first_orders) write_imported(out, order);
  out.end_array().end_object();
  return text + '\n';
}

}  // namespace orderbase::cli
