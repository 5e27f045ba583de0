#include "importer/groups.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"

namespace orderbase::importer {
namespace {

// What a spreadsheet saves under merged cells: an item, and nothing about its order.
bool has_only_an_item(const Record& row, const Mapping& mapping) {
  const auto is_filled = [&](Field field) { return !mapping.cell(row, field).empty(); };
  return (is_filled(Field::kItemSku) || is_filled(Field::kItemName)) &&
         std::ranges::none_of(all_fields(), [&](const FieldInfo& info) {
           return !info.of_item() && is_filled(info.field);
         });
}

std::string_view first_filled(const Rows& rows, Field field, const Mapping& mapping) {
  for (const Record& row : rows) {
    if (const std::string_view cell = mapping.cell(row, field); !cell.empty()) return cell;
  }
  return {};
}

// For each row, which of the orders it belongs to, numbered as they appear.
std::vector<std::size_t> number_orders(const Rows& rows, const Mapping& mapping) {
  std::pair parties(first_filled(rows, Field::kBuyer, mapping),
                    first_filled(rows, Field::kSeller, mapping));
  std::map<decltype(parties), std::size_t> seen;
  const bool rows_are_items = mapping.has_item_columns();
  std::vector<std::size_t> numbers;
  numbers.reserve(rows.size());
  for (const Record& row : rows) {
    const std::string_view buyer = rows_are_items ? "" : mapping.cell(row, Field::kBuyer);
    const std::string_view seller = mapping.cell(row, Field::kSeller);
    parties = {buyer.empty() ? parties.first : buyer, seller.empty() ? parties.second : seller};
    numbers.push_back(seen.try_emplace(parties, seen.size()).first->second);
  }
  return numbers;
}

}  // namespace

Result<std::optional<Group>> GroupReader::next() {
  if (!ahead_) TRY(read_ahead());
  if (!ahead_) return std::nullopt;

  Group group{std::string(mapping_->cell(*ahead_, Field::kRef)), grouped_rows_ + 1};
  while (ahead_ && (group.rows.empty() || continues(group, *ahead_, ahead_is_footer_))) {
    if (ahead_is_footer_) group.footer_line = ahead_->line;
    group.memory_bytes += ahead_->memory_bytes();
    group.rows.push_back(*std::move(ahead_));
    if (group.memory_bytes > max_bytes_) {
      return error_at(group.rows.front().line,
                      fmt::format("order {} has too many rows. If that is not an order number, "
                                  "give --map ref=COLUMN, or --map ref= for none",
                                  excerpt(group.ref)));
    }
    TRY(read_ahead());
  }
  grouped_rows_ += group.rows.size();
  return group;
}

Result<std::optional<Group>> GroupReader::next_whole(
    const std::unordered_set<std::uint64_t>& scattered_refs) {
  while (std::optional<Group> group = TRY(next())) {
    if (group->ref.empty() || !scattered_refs.contains(hash_of(group->ref))) return group;
    Group& whole = scattered_[group->ref];
    whole.ref = group->ref;
    if (group->footer_line) whole.footer_line = group->footer_line;
    std::ranges::move(group->rows, std::back_inserter(whole.rows));
  }
  if (scattered_.empty()) return std::nullopt;
  return std::move(scattered_.extract(scattered_.begin()).mapped());
}

Result<> GroupReader::read_ahead() {
  ahead_ = TRY(table_.next_row());
  while (ahead_ && ahead_->cells == table_.header().cells) {
    ++skipped_rows_;
    ahead_ = TRY(table_.next_row());
  }
  ahead_is_footer_ = ahead_ && footers_.is_footer(*ahead_);
  return {};
}

bool GroupReader::continues(const Group& group, const Record& row, bool is_footer) const {
  const std::string_view ref = mapping_->cell(row, Field::kRef);
  if (!ref.empty() && ref == group.ref) return true;
  if (is_footer || !mapping_->has_column(Field::kRef)) return false;
  // Items under a row of totals are rejected with it: they are no orders of their own.
  if (group.ref.empty() && !group.footer_line) return false;
  if (mapping_->fits(row)) return has_only_an_item(row, *mapping_);
  // It may be an item under merged cells, and its order must not be stored without it.
  return mapping_->has_item_columns() &&
         std::ranges::any_of(mapping_->possible_refs(row), &std::string_view::empty);
}

std::vector<Rows> split_by_parties(Rows rows, const Mapping& mapping) {
  const std::vector<std::size_t> numbers = number_orders(rows, mapping);
  std::vector<Rows> orders(std::ranges::max(numbers) + 1);
  if (orders.size() == 1) {
    orders.front() = std::move(rows);
    return orders;
  }
  for (std::size_t i = 0; i < rows.size(); ++i) orders[numbers[i]].push_back(std::move(rows[i]));
  return orders;
}

}  // namespace orderbase::importer
