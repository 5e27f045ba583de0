#include "importer/import.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/loader.h"

namespace orderbase::importer {
namespace {

Result<> check_rejects_path(const Options& options) {
  std::error_code missing;
  if (options.rejects && std::filesystem::equivalent(options.file, *options.rejects, missing)) {
    return invalid_parameter("--rejects",
                             "would overwrite the file being imported. Give another name");
  }
  return {};
}

// A status that is not the file's would have row after row rejected for one mistake.
Result<> check_given_status(const Options& options, const Reading& reading) {
  const Mapping::Source& status = reading.mapping.source(Field::kStatus);
  const bool has_default = options.choices.defaults.contains(Field::kStatus);
  if (!options.store_has_this_lifecycle || (status.column && !has_default)) return {};
  Result<> defined = reading.lifecycle.check(reading.status_named(status.fallback), "status");
  if (!defined) {
    defined.error().message +=
        has_default ? ". Change --default status" : ". Give one with --set status=VALUE";
  }
  return defined;
}

}  // namespace

Result<Import> Import::prepare(Options options) {
  const std::string name = options.file.string();
  Result<Import> prepared = survey_file(std::move(options));
  if (!prepared) prepared.error().message.insert(0, name + ": ");
  return prepared;
}

Result<Import> Import::survey_file(Options options) {
  TRY(check_rejects_path(options));
  Table table = TRY(Table::open(options.file, options.delimiter));
  Mapping mapping = TRY(Mapping::resolve(table.header(), options.choices));
  Reading reading{std::move(mapping), {.timezone = options.timezone}, options.lifecycle};
  TRY(check_given_status(options, reading));
  Survey survey = TRY(survey_table(std::move(table), reading.mapping, options.max_held_bytes));
  if (!survey.scattered_refs.empty() && reading.mapping.has_item_columns()) {
    Table again = TRY(Table::open(options.file, options.delimiter));
    TRY(check_scattered_orders(std::move(again), reading.mapping, survey, options.max_held_bytes));
  }
  reading.notation.has_decimal_commas = survey.has_decimal_commas;
  return Import(std::move(options), std::move(reading), std::move(survey));
}

Result<Summary> Import::run(OrderWriter& writer, Progress progress) const {
  Table table = TRY(Table::open(options_.file, options_.delimiter));
  std::optional<RejectsFile> rejects;
  if (options_.rejects) rejects = TRY(RejectsFile::create(*options_.rejects, table));

  GroupReader groups(std::move(table), mapping(), options_.max_held_bytes);
  Loader loader(writer, options_.batch_orders, std::move(rejects), std::move(progress));
  while (std::optional<Group> group = TRY(groups.next_whole(survey_.scattered_refs))) {
    TRY(load(*std::move(group), loader));
  }
  loader.skip(groups.skipped_rows());
  Summary summary = TRY(std::move(loader).finish());
  if (summary.rows != survey_.rows + groups.skipped_rows()) {
    return Error{ErrorCode::kUnavailable, "the file changed while it was being imported"};
  }
  return summary;
}

Result<> Import::load(Group group, Loader& loader) const {
  if (const Result<> shape = check_shape(group); !shape) {
    return loader.add(std::move(group.rows), shape.error());
  }
  // The same in a second run, and different for two rows that are alike.
  if (group.ref.empty()) {
    group.ref = fmt::format("row-{:016x}-{}", survey_.content_hash, group.position);
  }
  for (Rows& rows : split_by_parties(std::move(group.rows), mapping())) {
    TRY(load_order(std::move(rows), group.ref, loader));
  }
  return {};
}

// Where rows are not items, an order is one row, and folding more would lose their money.
Result<> Import::load_order(Rows rows, std::string_view ref, Loader& loader) const {
  if (rows.size() > 1 && !mapping().has_item_columns()) {
    const auto other = std::ranges::find_if(
        rows, [&](const Record& row) { return row.cells != rows.front().cells; });
    if (other != rows.end()) {
      const Error clash = error_at(
          other->line,
          fmt::format("this row differs from line {}, which has the same order number. To add "
                      "them up, give --map item.total=COLUMN; to keep them apart, --map ref=",
                      rows.front().line));
      return loader.add(std::move(rows), clash);
    }
    loader.skip(rows.size() - 1);
    rows.resize(1);
  }
  Result<CreateOrder> order = fold_rows(rows, ref, reading_);
  return loader.add(std::move(rows), std::move(order));
}

Result<> Import::check_shape(const Group& group) const {
  if (group.footer_line) {
    return error_at(*group.footer_line, "this looks like a row of totals, not an order");
  }
  const std::size_t width = mapping().column_names().size();
  for (const Record& row : group.rows) {
    if (mapping().fits(row)) continue;
    return error_at(row.line, fmt::format("the header has {} cells, but this row has {}", width,
                                          row.cells.size()));
  }
  const auto doubt = survey_.doubtful_refs.find(hash_of(group.ref));
  if (group.ref.empty() || doubt == survey_.doubtful_refs.end()) return {};
  return error_at(doubt->second, "a row with the wrong number of cells may belong to this order");
}

}  // namespace orderbase::importer
