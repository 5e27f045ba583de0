#include "importer/plan/candidates.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/format.h>

namespace orderbase::importer {
namespace {

using Fate = Candidate::Fate;

// A row that leaves its order's cells blank goes the way of the row before it.
std::vector<bool> passes(const Rows& rows, const std::vector<Mapping::Test>& tests,
                         const Mapping& mapping) {
  std::vector<bool> passed(rows.size());
  for (const Mapping::Test& test : tests) {
    std::string_view cell;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::string_view own = rows[i].cells[test.column];
      if (!own.empty() || !mapping.rows_are_items() || !mapping.is_continuation(rows[i], rows[0])) {
        cell = own;
      }
      if (test.matches(cell)) passed[i] = true;
    }
  }
  return passed;
}

bool passes(const Row& row, const std::vector<Mapping::Test>& tests) {
  return std::ranges::any_of(
      tests, [&](const auto& test) { return test.matches(row.cells[test.column]); });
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

class Splitter {
 public:
  Splitter(std::string ref, const Reading& reading)
      : ref_(std::move(ref)), reading_(&reading), mapping_(&reading.mapping) {}

  std::vector<Candidate> split(Rows rows) && {
    std::vector<bool> skipped = passes(rows, mapping_->skip_when(), *mapping_);
    for (std::size_t i = 0; i < rows.size(); ++i)
      skipped[i] = skipped[i] || mapping_->skips_all_items(rows[i]);
    const std::vector<bool> swapped = passes(rows, mapping_->swap_when(), *mapping_);
    const auto kept = static_cast<std::size_t>(std::ranges::find(skipped, false) - skipped.begin());
    if (kept > 0 && kept < rows.size() && mapping_->rows_are_items() &&
        mapping_->is_continuation(rows[kept], rows[0])) {
      const Error orphan = error_at(
          rows[kept].line(), "--skip-when leaves out the row that describes this row's order");
      return {{std::move(rows), Fate::kRejected, orphan.message}};
    }
    const std::vector<std::size_t> numbers = number_orders(rows, skipped, swapped);
    std::vector<Candidate> orders(std::ranges::max(numbers) + 1);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      Candidate& order = orders[numbers[i]];
      order.rows.push_back(std::move(rows[i]));
      order.fate = skipped[i] ? Fate::kSkipped : Fate::kOrder;
      order.swapped = swapped[i];
    }
    if (orders.size() > 1 && mapping_->rows_are_items()) share_the_baskets_cells(orders);
    if (orders.size() > 1) mark_shared_refs(orders);
    for (Candidate& order : orders) add(std::move(order));
    return std::move(candidates_);
  }

 private:
  void mark_shared_refs(std::vector<Candidate>& orders) const {
    const auto parties = [&](const Candidate& order) {
      std::pair both{mapping_->cell(order.rows, Field::kBuyer),
                     mapping_->cell(order.rows, Field::kSeller)};
      if (order.swapped) std::swap(both.first, both.second);
      return both;
    };
    std::map<std::string_view, std::set<std::string_view>> buyers;
    for (const Candidate& order : orders) {
      if (order.fate == Fate::kOrder) buyers[parties(order).second].insert(parties(order).first);
    }
    for (Candidate& order : orders) order.shares_ref = buyers[parties(order).second].size() > 1;
  }

  // Those that describe a basket may stand only on the rows of its first seller.
  void share_the_baskets_cells(std::vector<Candidate>& orders) const {
    for (const Field field : {Field::kBuyer, Field::kType, Field::kSymbol, Field::kStatus,
                              Field::kCreatedAt, Field::kUpdatedAt}) {
      const std::optional<std::size_t> column = mapping_->origin(field).column;
      const std::string_view shared = mapping_->cell(orders.front().rows, field);
      if (!column || shared.empty()) continue;
      for (Candidate& order : orders) {
        if (mapping_->cell(order.rows, field).empty())
          order.rows.front().cells.set(*column, shared);
      }
    }
  }

  // For each row, which of the orders it belongs to, numbered as they appear. A row with no buyer
  // or seller has that of the row before it.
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

  // Where rows are not items, an order is one row, and folding more would lose their money.
  void add(Candidate order) {
    order.ref = ref_;
    if (order.fate != Fate::kOrder || order.rows.size() == 1 || mapping_->rows_are_items()) {
      candidates_.push_back(std::move(order));
    } else if (reading_->update && mapping_->has_column(Field::kUpdatedAt)) {
      add_versions(std::move(order));
    } else {
      add_copies(std::move(order));
    }
  }

  void add_versions(Candidate order) {
    for (Row& row : std::exchange(order.rows, {})) {
      candidates_.push_back(order);
      candidates_.back().rows.push_back(std::move(row));
    }
  }

  void add_copies(Candidate order) {
    Rows& rows = order.rows;
    const auto other = std::ranges::find_if(rows, [&](const Row& row) {
      return row.cells != rows.front().cells || row.items != rows.front().items;
    });
    if (other == rows.end()) {
      candidates_.push_back({Rows(rows.begin() + 1, rows.end()), Fate::kSkipped});
      rows.resize(1);
    } else {
      order.fate = Fate::kRejected;
      order.reason = error_at(other->line(),
                              fmt::format("this row differs from line {}, which has the same order "
                                          "number. To add them up, give --map item.total=COLUMN; "
                                          "to keep them apart, --map ref=",
                                          rows.front().line()))
                         .message;
    }
    candidates_.push_back(std::move(order));
  }

  std::string ref_;
  const Reading* reading_;
  const Mapping* mapping_;
  std::vector<Candidate> candidates_;
};

}  // namespace

std::vector<Candidate> candidates_of(Group group, const Reading& reading) {
  const Mapping& mapping = reading.mapping;
  const std::optional<Error> fault = shape_fault(group);
  if (!fault && group.rows.size() > 1) {
    return Splitter(std::move(group.ref), reading).split(std::move(group.rows));
  }
  std::vector<Candidate> alone(1);
  Candidate& candidate = alone.front();
  const Row& first = group.rows.front();
  // Nothing is known of a row of JSON that could not be read.
  if (group.rows.size() == 1 && !first.cells.is_blank() &&
      (passes(first, mapping.skip_when()) || mapping.skips_all_items(first))) {
    candidate.fate = Fate::kSkipped;
  } else if (fault) {
    candidate.fate = Fate::kRejected;
    candidate.reason = fault->message;
  }
  candidate.swapped = passes(first, mapping.swap_when());
  candidate.ref = std::move(group.ref);
  candidate.rows = std::move(group.rows);
  return alone;
}

std::string_view final_status(std::string_view status, const Rows& rows, const Reading& reading) {
  for (const auto& [given, test] : reading.mapping.status_when()) {
    if (test.matches(first_filled(rows, test.column)) &&
        reading.statuses->lifecycle().settles(status))
      return given;
  }
  return status;
}

}  // namespace orderbase::importer
