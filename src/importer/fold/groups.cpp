#include "importer/fold/groups.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "importer/fold/footers.h"

namespace orderbase::importer {
namespace {

constexpr std::size_t kMaxGroupBytes = std::size_t{64} << 20;

// Under merged cells, a spreadsheet saves a row with an item and nothing new about the order. An
// amount on such a row is the item's.
bool is_another_item_of(const Row& first, const Row& row, const Mapping& mapping) {
  const auto is_filled = [&](Field field) { return !mapping.cell(row, field).empty(); };
  const bool is_described = is_filled(Field::kBuyer) || is_filled(Field::kCreatedAt);
  return (is_filled(Field::kItemSku) || is_filled(Field::kItemName)) &&
         std::ranges::all_of(all_fields(), [&](const FieldInfo& info) {
           if (info.of_item() || !is_filled(info.field)) return true;
           if (info.field == Field::kAmount) return !is_described;
           return mapping.cell(row, info.field) == mapping.cell(first, info.field);
         });
}

}  // namespace

Result<> Group::add(Row row) {
  memory_bytes += row.memory_bytes();
  rows.push_back(std::move(row));
  if (memory_bytes <= kMaxGroupBytes || rows.size() == 1) return {};
  return error_at(rows.front().line(),
                  fmt::format("order {} has too many rows. If that is not an order number, give "
                              "--map ref=COLUMN, or --map ref= for none",
                              excerpt(ref)));
}

Result<GroupReader> GroupReader::open(const ReadSpec& spec, Position from, std::uint64_t until) {
  GroupReader reader(TRY(RowReader::open(spec.source, spec.layout, from)), spec, until);
  TRY(reader.read_ahead());
  return reader;
}

Result<std::optional<Group>> GroupReader::next() {
  if (!ahead_ || ahead_->start.offset >= until_) return std::nullopt;
  Group group{std::string(spec_->mapping.cell(*ahead_, Field::kRef)), grouped_rows_ + 1};
  while (ahead_ && (group.rows.empty() || continues(group, *ahead_))) {
    if (ahead_is_nameless_) group.nameless_line = ahead_->line();
    TRY(group.add(*std::move(ahead_)));
    TRY(read_ahead());
  }
  grouped_rows_ += group.rows.size();
  return group;
}

std::optional<Position> GroupReader::next_start() const {
  return ahead_ ? std::optional(ahead_->start) : std::nullopt;
}

Result<> GroupReader::read_ahead() {
  const std::optional<Row>& header = spec_->layout.header;
  while ((ahead_ = TRY(rows_->next()))) {
    const bool is_header = header && ahead_->cells == header->cells;
    spec_->mapping.complete(*ahead_);
    const RowRole role = is_header ? RowRole::kNonData : role_of(*ahead_, *spec_);
    if (role == RowRole::kOtherHeader) {
      return error_at(
          ahead_->line(),
          "another table starts here, with other columns. Save each in a file of its own");
    }
    ahead_is_nameless_ = role == RowRole::kNameless;
    if (role != RowRole::kNonData) break;
    if (non_data_rows_.count++ < NonDataRows::kMaxExamples) {
      non_data_rows_.examples.push_back({ahead_->line(), excerpt(ahead_->text)});
    }
  }
  return {};
}

bool GroupReader::continues(const Group& group, const Row& row) const {
  const Mapping& mapping = spec_->mapping;
  const std::string_view ref = mapping.cell(row, Field::kRef);
  if (!ref.empty() && ref == group.ref) return true;
  if (ahead_is_nameless_ || !mapping.has_column(Field::kRef) || !mapping.rows_are_items())
    return false;
  // Items below a nameless row join its group and are rejected with it, since they are not orders.
  if (group.ref.empty() && !group.nameless_line) return false;
  if (row.fault.empty())
    return !spec_->layout.is_json() && is_another_item_of(group.rows.front(), row, mapping);
  // A faulty row that may lack an order number may be an item of this order, which must not be
  // stored without it.
  return row.possible_refs.count_filled() < row.possible_refs.size();
}

}  // namespace orderbase::importer
