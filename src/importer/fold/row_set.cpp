#include "importer/fold/row_set.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/format.h>

namespace orderbase::importer {
namespace {

using Action = RowSet::Action;

// Returns for each row whether any predicate matches it. A continuation row with an empty cell
// inherits the cell of the row before it.
std::vector<bool> passes(const Rows& rows, const std::vector<Mapping::Predicate>& predicates,
                         const Mapping& mapping) {
  std::vector<bool> passed(rows.size());
  for (const Mapping::Predicate& predicate : predicates) {
    std::string_view cell;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::string_view own = rows[i].cells[predicate.column];
      if (!own.empty() || !mapping.rows_are_items() || !mapping.is_continuation(rows[i], rows[0])) {
        cell = own;
      }
      if (predicate.matches(cell)) passed[i] = true;
    }
  }
  return passed;
}

bool passes(const Row& row, const std::vector<Mapping::Predicate>& predicates) {
  return std::ranges::any_of(predicates, [&](const auto& predicate) {
    return predicate.matches(row.cells[predicate.column]);
  });
}

std::optional<Error> shape_fault(const Group& group) {
  if (group.nameless_line) {
    return error_at(*group.nameless_line,
                    "this row names no order, buyer, item or date, and may be one of totals. If it "
                    "is an order, fill one in or give --default buyer=NAME");
  }
  for (const Row& row : group.rows) {
    if (!row.fault.empty()) return error_at(row.line(), row.fault);
  }
  return std::nullopt;
}

class GroupSplitter {
 public:
  GroupSplitter(std::string ref, const ReadSpec& spec)
      : ref_(std::move(ref)), spec_(&spec), mapping_(&spec.mapping) {}

  std::vector<RowSet> split(Rows rows) && {
    std::vector<bool> skipped = passes(rows, mapping_->skip_when(), *mapping_);
    for (std::size_t i = 0; i < rows.size(); ++i)
      skipped[i] = skipped[i] || mapping_->skips_all_items(rows[i]);
    const std::vector<bool> swapped = passes(rows, mapping_->swap_when(), *mapping_);
    const auto kept = static_cast<std::size_t>(std::ranges::find(skipped, false) - skipped.begin());
    if (kept > 0 && kept < rows.size() && mapping_->rows_are_items() &&
        mapping_->is_continuation(rows[kept], rows[0])) {
      const Error orphan = error_at(
          rows[kept].line(), "--skip-when leaves out the row that describes this row's order");
      return {{std::move(rows), Action::kReject, orphan.message}};
    }
    const std::vector<std::size_t> numbers = number_orders(rows, skipped, swapped);
    std::vector<RowSet> orders(std::ranges::max(numbers) + 1);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      RowSet& order = orders[numbers[i]];
      order.rows.push_back(std::move(rows[i]));
      order.action = skipped[i] ? Action::kSkip : Action::kImport;
      order.swapped = swapped[i];
    }
    if (orders.size() > 1 && mapping_->rows_are_items()) share_the_baskets_cells(orders);
    if (orders.size() > 1) mark_shared_refs(orders);
    for (RowSet& order : orders) add(std::move(order));
    return std::move(row_sets_);
  }

 private:
  void mark_shared_refs(std::vector<RowSet>& orders) const {
    const auto parties = [&](const RowSet& order) {
      std::pair both{mapping_->cell(order.rows, Field::kBuyer),
                     mapping_->cell(order.rows, Field::kSeller)};
      if (order.swapped) std::swap(both.first, both.second);
      return both;
    };
    std::map<std::string_view, std::set<std::string_view>> buyers;
    for (const RowSet& order : orders) {
      if (order.action == Action::kImport)
        buyers[parties(order).second].insert(parties(order).first);
    }
    for (RowSet& order : orders) order.shares_ref = buyers[parties(order).second].size() > 1;
  }

  // The cells that describe a whole basket may be filled only on its first seller's rows, so they
  // are copied to the other sellers' orders.
  void share_the_baskets_cells(std::vector<RowSet>& orders) const {
    for (const Field field :
         {Field::kBuyer, Field::kType, Field::kSymbol, Field::kStatus, Field::kCreatedAt,
          Field::kUpdatedAt, Field::kTags, Field::kHold, Field::kExpiresAt}) {
      const std::optional<std::size_t> column = mapping_->origin(field).column;
      const std::string_view shared = mapping_->cell(orders.front().rows, field);
      if (!column || shared.empty()) continue;
      for (RowSet& order : orders) {
        if (mapping_->cell(order.rows, field).empty())
          order.rows.front().cells.set(*column, shared);
      }
    }
  }

  // Returns the index of each row's order, counting orders as they first appear. A row without a
  // buyer or a seller inherits that of the row before it.
  std::vector<std::size_t> number_orders(const Rows& rows, const std::vector<bool>& skipped,
                                         const std::vector<bool>& swapped) const {
    std::string_view buyer = mapping_->cell(rows, Field::kBuyer);
    std::string_view seller = mapping_->cell(rows, Field::kSeller);
    std::map<std::tuple<std::string_view, std::string_view, bool, bool>, std::size_t> seen;
    std::vector<std::size_t> numbers;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::string_view own_buyer = mapping_->cell(rows[i], Field::kBuyer);
      const std::string_view own_seller = mapping_->cell(rows[i], Field::kSeller);
      if (!own_buyer.empty() && (!mapping_->rows_are_items() || mapping_->refs_per_buyer()))
        buyer = own_buyer;
      if (!own_seller.empty()) seller = own_seller;
      numbers.push_back(
          seen.try_emplace({buyer, seller, skipped[i], swapped[i]}, seen.size()).first->second);
    }
    return numbers;
  }

  // If rows are not items, each row is a whole order, and folding several into one would lose
  // money.
  void add(RowSet order) {
    order.ref = ref_;
    if (order.action != Action::kImport || order.rows.size() == 1 || mapping_->rows_are_items()) {
      row_sets_.push_back(std::move(order));
    } else if (spec_->update && mapping_->has_column(Field::kUpdatedAt)) {
      add_versions(std::move(order));
    } else {
      add_copies(std::move(order));
    }
  }

  void add_versions(RowSet order) {
    for (Row& row : std::exchange(order.rows, {})) {
      row_sets_.push_back(order);
      row_sets_.back().rows.push_back(std::move(row));
    }
  }

  void add_copies(RowSet order) {
    Rows& rows = order.rows;
    const auto other = std::ranges::find_if(rows, [&](const Row& row) {
      return row.cells != rows.front().cells || row.items != rows.front().items;
    });
    if (other == rows.end()) {
      row_sets_.push_back({Rows(rows.begin() + 1, rows.end()), Action::kSkip});
      rows.resize(1);
    } else {
      order.action = Action::kReject;
      order.reason = error_at(other->line(),
                              fmt::format("this row differs from line {}, which has the same order "
                                          "number. To add them up, give --map item.total=COLUMN; "
                                          "to keep them apart, --map ref=",
                                          rows.front().line()))
                         .message;
    }
    row_sets_.push_back(std::move(order));
  }

  std::string ref_;
  const ReadSpec* spec_;
  const Mapping* mapping_;
  std::vector<RowSet> row_sets_;
};

}  // namespace

std::vector<RowSet> row_sets_of(Group group, const ReadSpec& spec) {
  const Mapping& mapping = spec.mapping;
  const std::optional<Error> fault = shape_fault(group);
  if (!fault && group.rows.size() > 1) {
    return GroupSplitter(std::move(group.ref), spec).split(std::move(group.rows));
  }
  std::vector<RowSet> alone(1);
  RowSet& row_set = alone.front();
  const Row& first = group.rows.front();
  // A JSON row that could not be parsed has no cells, so --skip-when must not match it.
  if (group.rows.size() == 1 && !first.cells.is_blank() &&
      (passes(first, mapping.skip_when()) || mapping.skips_all_items(first))) {
    row_set.action = Action::kSkip;
  } else if (fault) {
    row_set.action = Action::kReject;
    row_set.reason = fault->message;
  }
  row_set.swapped = passes(first, mapping.swap_when());
  row_set.ref = std::move(group.ref);
  row_set.rows = std::move(group.rows);
  return alone;
}

std::string_view final_status(std::string_view status, const Rows& rows, const ReadSpec& spec) {
  for (const auto& [given, predicate] : spec.mapping.status_when()) {
    if (predicate.matches(first_filled(rows, predicate.column)) &&
        spec.statuses->lifecycle().settles(status))
      return given;
  }
  return status;
}

}  // namespace orderbase::importer
