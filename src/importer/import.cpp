#include "importer/import.h"

#include <algorithm>
#include <iterator>
#include <map>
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
    return Error{ErrorCode::kInvalidParameter,
                 "--rejects would overwrite the file being imported. Give another name"};
  }
  return {};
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
  Survey survey = TRY(survey_table(std::move(table), mapping, options.max_held_bytes));
  Reading reading{std::move(mapping),
                  {.timezone = options.timezone, .has_decimal_commas = survey.has_decimal_commas},
                  options.lifecycle};
  return Import(std::move(options), std::move(reading), std::move(survey));
}

Result<Summary> Import::run(OrderWriter& writer, Progress progress) const {
  Table table = TRY(Table::open(options_.file, options_.delimiter));
  std::optional<RejectsFile> rejects;
  if (options_.rejects) rejects = TRY(RejectsFile::create(*options_.rejects, table));

  GroupReader groups(std::move(table), mapping(), options_.max_held_bytes);
  Loader loader(writer, options_.batch_orders, std::move(rejects), std::move(progress));
  TRY(load_groups(groups, loader));
  Summary summary = TRY(std::move(loader).finish());
  if (summary.rows != survey_.rows) {
    return Error{ErrorCode::kUnavailable, "the file changed while it was being imported"};
  }
  summary.skipped = groups.skipped_rows();
  summary.rows += summary.skipped;
  return summary;
}

// A scattered order waits for the end of the file, when it has all its rows.
Result<> Import::load_groups(GroupReader& groups, Loader& loader) const {
  std::map<std::string, Rows> scattered;
  while (std::optional<Group> group = TRY(groups.next())) {
    if (!group->ref.empty() && survey_.scattered_refs.contains(hash_of(group->ref))) {
      std::ranges::move(group->rows, std::back_inserter(scattered[group->ref]));
    } else {
      TRY(load(*std::move(group), loader));
    }
  }
  for (auto& [ref, rows] : scattered) TRY(load({.ref = ref, .rows = std::move(rows)}, loader));
  return {};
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
    Result<CreateOrder> order = fold_rows(rows, group.ref, reading_);
    TRY(loader.add(std::move(rows), std::move(order)));
  }
  return {};
}

Result<> Import::check_shape(const Group& group) const {
  const std::size_t width = mapping().column_names().size();
  for (const Record& row : group.rows) {
    if (row.cells.size() == width) continue;
    return error_at(row.line, fmt::format("the header has {} cells, but this row has {}", width,
                                          row.cells.size()));
  }
  const auto doubt = survey_.doubtful_refs.find(hash_of(group.ref));
  if (group.ref.empty() || doubt == survey_.doubtful_refs.end()) return {};
  return error_at(doubt->second, "a row with the wrong number of cells may belong to this order");
}

}  // namespace orderbase::importer
