#include "importer/checks/order_stats.h"

#include <algorithm>
#include <optional>
#include <set>

#include "base/text.h"
#include "importer/values/cells.h"
#include "importer/values/currencies.h"

namespace orderbase::importer {
namespace {

Decimal magnitude(const Decimal& number) {
  return number.sign() < 0 ? -number : number;
}

std::optional<Decimal> value_in_cell(std::string_view cell) {
  std::optional<Number> number = likely_number(cell);
  return number ? std::optional(std::move(number->value)) : std::nullopt;
}

// Returns zero if the amount cannot be read.
Decimal likely_amount(const Rows& rows, const Mapping& mapping) {
  if (const std::optional<Decimal> debit = value_in_cell(mapping.cell(rows, Field::kDebit));
      debit && !debit->is_zero())
    return -magnitude(*debit);
  if (mapping.has(Field::kAmount)) {
    const std::string_view cell = mapping.cell(rows, Field::kAmount);
    return value_in_cell(cell.empty() ? mapping.origin(Field::kAmount).fallback : cell)
        .value_or(Decimal());
  }
  Decimal sum;
  const auto add_item = [&](const Cells& cells) {
    const auto at = [&](Field field) {
      const std::string_view cell = mapping.cell(cells, field);
      return value_in_cell(cell.empty() ? mapping.origin(field).fallback : cell)
          .value_or(Decimal());
    };
    sum += mapping.has(Field::kItemTotal) ? at(Field::kItemTotal)
                                          : at(Field::kItemQuantity) * at(Field::kItemPrice);
  };
  for (const Row& row : rows) {
    if (row.items.empty()) add_item(row.cells);
    std::ranges::for_each(row.items, add_item);
  }
  return sum;
}

bool looks_like_an_id(std::string_view text) {
  return std::ranges::any_of(text, is_digit) &&
         text.find_first_of(" .,:/") == std::string_view::npos;
}

// Compares one order's amount and status with each examined column.
class OrderComparison {
 public:
  OrderComparison(const Rows& rows, const ReadSpec& spec)
      : rows_(&rows),
        spec_(&spec),
        mapping_(&spec.mapping),
        amount_(likely_amount(rows, *mapping_)) {
    const std::string_view cell = mapping_->cell(rows, Field::kStatus);
    const std::optional<std::string_view> status =
        spec.statuses->find(cell.empty() ? mapping_->origin(Field::kStatus).fallback : cell);
    refunded_ =
        magnitude(value_in_cell(mapping_->cell(rows, Field::kRefunded)).value_or(Decimal()));
    settles_ = status && !amount_.is_zero() && refunded_ != amount_ &&
               spec.statuses->lifecycle().settles(final_status(*status, rows, spec));
    if (spec.examined.empty()) return;
    row_cells_.reserve(rows.size());
    for (const Row& row : rows) {
      row_cells_.push_back(&row.cells);
      for (const Cells& item : row.items) item_cells_.push_back(&item);
    }
  }

  bool settles() const { return settles_; }
  std::uint64_t positive() const { return amount_.sign() > 0 ? 1 : 0; }
  std::uint64_t negative() const { return amount_.sign() < 0 ? 1 : 0; }

  void add(const ExaminedColumn& examined, ColumnStats& seen) const {
    if (is_adjustment(examined.kind)) return;
    const std::size_t column = examined.column;
    const Lines& lines = lines_of(column);
    const std::string_view cell = first_in(column);
    const bool varies = is_varying(column);
    if (varies) ++seen.varying;
    if (varies && examined.kind != ColumnKind::kShipment && may_be_payments() &&
        has_distinct_ids(column))
      ++seen.distinct;
    // In a status column, "none" is a value that may need a question.
    const auto is_blank = [&](std::string_view text) {
      return examined.kind == ColumnKind::kStatus ? text.empty() || is_placeholder(text)
                                                  : holds_nothing(text);
    };
    // Any JSON item with a blank counts. Of an order's rows, later ones may leave its cells blank.
    const auto blanks = static_cast<std::size_t>(
        is_of_item(column)
            ? std::ranges::count_if(lines, [&](const Cells* at) { return is_blank((*at)[column]); })
            : 0);
    const bool is_all_blank = is_of_item(column) ? blanks == lines.size() : is_blank(cell);
    if (settles_ && (is_all_blank || blanks > 0)) ++seen.blank;
    if (is_all_blank) return;
    if (settles_) add_values(column, varies, seen);
    if (may_hold_money(examined.kind, seen)) add_number(examined, cell, varies, seen);
  }

 private:
  using Lines = std::vector<const Cells*>;

  static bool is_adjustment(ColumnKind kind) {
    return kind == ColumnKind::kCharge || kind == ColumnKind::kDiscount;
  }

  bool is_of_item(std::size_t column) const { return spec_->layout.columns[column].of_item; }

  const Lines& lines_of(std::size_t column) const {
    return is_of_item(column) ? item_cells_ : row_cells_;
  }

  std::string_view first_in(std::size_t column) const {
    for (const Cells* cells : lines_of(column)) {
      if (!(*cells)[column].empty()) return (*cells)[column];
    }
    return {};
  }

  bool is_varying(std::size_t column) const {
    if (lines_of(column).size() < 2) return false;
    const std::string_view first = first_in(column);
    return std::ranges::any_of(lines_of(column), [&](const Cells* cells) {
      return !(*cells)[column].empty() && (*cells)[column] != first;
    });
  }

  Decimal sum_in(std::size_t column) const {
    Decimal sum;
    for (const Cells* cells : lines_of(column))
      sum += value_in_cell((*cells)[column]).value_or(Decimal());
    return magnitude(sum);
  }

  // Whether adding some of the order's charges and subtracting some of its discounts turns the
  // number into the amount.
  bool is_a_subtotal(const Decimal& number) const {
    constexpr std::size_t kMostSums = 256;
    std::vector<Decimal> sums{number};
    for (const auto& [column, kind] : spec_->examined) {
      if (!is_adjustment(kind) || sums.size() == kMostSums) continue;
      const Decimal part = is_of_item(column) || is_varying(column)
                               ? sum_in(column)
                               : magnitude(value_in_cell(first_in(column)).value_or(Decimal()));
      if (part.is_zero()) continue;
      const std::size_t count = sums.size();
      for (std::size_t i = 0; i < count; ++i)
        sums.push_back(kind == ColumnKind::kCharge ? sums[i] + part : sums[i] - part);
    }
    return std::ranges::count(sums, magnitude(amount_)) > 0;
  }

  // To save time, a column is no longer parsed as money once enough cells have shown that it is
  // not.
  static bool may_hold_money(ColumnKind kind, const ColumnStats& seen) {
    constexpr std::uint64_t kEnough = 32;
    if (kind == ColumnKind::kBalance && seen.above > 0) return false;
    return seen.compared < kEnough ||
           2 * (kind == ColumnKind::kUnknown ? seen.near : seen.numbers) > seen.compared;
  }

  // The rows may be separate payments if each has an amount, and no column gives a SKU, a price or
  // a line total.
  bool may_be_payments() const {
    const auto has_amount = [&](const Row& row) {
      return !mapping_->cell(row, Field::kAmount).empty();
    };
    return !mapping_->has_column(Field::kItemSku) && !mapping_->has_column(Field::kItemPrice) &&
           !mapping_->has_column(Field::kItemTotal) && std::ranges::all_of(*rows_, has_amount);
  }

  bool has_distinct_ids(std::size_t column) const {
    std::set<std::string_view> ids;
    return std::ranges::all_of(*rows_, [&](const Row& row) {
      return looks_like_an_id(row.cells[column]) && ids.insert(row.cells[column]).second;
    });
  }

  // Rows after the first count only if the amount is the sum of the rows.
  void add_values(std::size_t column, bool varies, ColumnStats& seen) const {
    ++seen.filled;
    if (!varies || mapping_->has(Field::kAmount))
      return seen.values.add(first_in(column), positive(), negative());
    for (const Cells* cells : lines_of(column)) {
      if (!holds_nothing((*cells)[column]))
        seen.values.add((*cells)[column], positive(), negative());
    }
  }

  void add_number(const ExaminedColumn& examined, std::string_view cell, bool varies,
                  ColumnStats& seen) const {
    const bool may_be_money =
        examined.kind != ColumnKind::kUnknown || cell.find_first_of(".,") != std::string_view::npos;
    const std::optional<Decimal> first = may_be_money ? value_in_cell(cell) : std::nullopt;
    if (!first) {
      ++seen.compared;
      return;
    }
    const Decimal amount = magnitude(amount_);
    Decimal number = magnitude(*first);
    if (lines_of(examined.column).size() > 1 || is_of_item(examined.column)) {
      const Decimal sum = sum_in(examined.column);
      const bool is_summed = varies || is_of_item(examined.column) ||
                             magnitude(sum - amount) < magnitude(number - amount);
      if (is_summed) number = sum;
      seen.summed += is_summed ? 1 : 0;
    }
    if (number.is_zero() && examined.kind != ColumnKind::kUnknown) {
      seen.zero += settles_ ? 1 : 0;
      return;
    }
    ++seen.compared;
    ++seen.numbers;
    seen.equal_to_amount += settles_ && number == amount ? 1 : 0;
    seen.near += number + number >= amount && number <= amount + amount ? 1 : 0;
    seen.marked_up += number > amount && number <= amount * Decimal(135, 2) ? 1 : 0;
    seen.above += number > amount ? 1 : 0;
    if (number == amount || number == amount - refunded_) return;
    // One differing order is enough for a question, so later orders skip the costly subtotal test.
    const bool is_total =
        examined.kind == ColumnKind::kTotal || examined.kind == ColumnKind::kFinalTotal;
    if (!is_total || seen.differing > 0 || !is_a_subtotal(number)) ++seen.differing;
  }

  const Rows* rows_;
  Lines row_cells_;
  Lines item_cells_;
  const ReadSpec* spec_;
  const Mapping* mapping_;
  Decimal amount_;
  Decimal refunded_;
  bool settles_ = false;
};

// Returns the currency that the order's first money cell names, or else that cell's heading.
std::string_view written_currency(const Rows& rows, const Mapping& mapping) {
  for (const Field field : {Field::kAmount, Field::kItemTotal, Field::kItemPrice}) {
    const std::string_view cell = mapping.cell(rows, field);
    if (cell.empty()) continue;
    const bool is_bare = is_digit(cell.front()) && is_digit(cell.back());
    const std::optional<Number> number = is_bare ? std::nullopt : likely_number(cell);
    if (number && !number->currency.empty()) return number->currency;
    return mapping.origin(field).heading.currency;
  }
  return {};
}

void add_stray_currency(const Rows& rows, const Mapping& mapping, OrderStats& stats) {
  const std::string_view currency = written_currency(rows, mapping);
  const std::string_view symbol = mapping.cell(rows, Field::kSymbol);
  if (currency.empty()) {
    constexpr std::size_t kLongestTicker = 5;
    if (mapping.origin(Field::kSymbol).heading.word == "symbol" &&
        symbol.size() <= kLongestTicker && mapping.has_column(Field::kItemPrice) &&
        code_of(symbol).empty())
      stats.stray_symbol = symbol;
    return;
  }
  if (symbol.empty() || currency == symbol || is_iso_code(symbol)) return;
  // The two may agree, as USDT does with the pair BTCUSDT, and ¥ with RMB.
  const bool is_sign = likeliest_code(currency) != currency;
  if (may_be_in(currency, symbol) && (!is_sign || symbol.size() == 3)) return;
  stats.stray_currency = currency;
  stats.stray_symbol = symbol;
}

}  // namespace

void ValueCounts::add(std::string_view text, std::uint64_t positive, std::uint64_t negative) {
  constexpr std::size_t kMostValues = 64;
  if (is_overfull_ || text.empty()) return;
  text = text.substr(0, kMaxNameBytes + 1);
  const std::uint64_t hash = hash_of(text);
  const auto index = static_cast<std::size_t>(std::ranges::find(hashes_, hash) - hashes_.begin());
  is_overfull_ = index == kMostValues;
  if (is_overfull_) return;
  if (index == hashes_.size()) {
    hashes_.push_back(hash);
    values_.push_back({std::string(text)});
  }
  values_[index].positive += positive;
  values_[index].negative += negative;
}

void ValueCounts::append(const ValueCounts& later) {
  for (const Value& value : later.values_) add(value.text, value.positive, value.negative);
  is_overfull_ = is_overfull_ || later.is_overfull_;
}

bool ValueCounts::has(std::string_view text) const {
  return std::ranges::count(values_, text, &Value::text) > 0;
}

void ColumnStats::append(const ColumnStats& later) {
  values.append(later.values);
  using Self = ColumnStats;
  for (const auto count :
       {&Self::blank, &Self::filled, &Self::zero, &Self::equal_to_amount, &Self::compared,
        &Self::numbers, &Self::near, &Self::above, &Self::marked_up, &Self::differing,
        &Self::varying, &Self::summed, &Self::distinct})
    this->*count += later.*count;
}

void OrderStats::add(const RowSet& order, const ReadSpec& spec) {
  const Mapping& mapping = spec.mapping;
  const Rows& rows = order.rows;
  ++orders;
  with_several_rows += rows.size() > 1 ? 1 : 0;
  sharing_refs += order.shares_ref ? 1 : 0;
  if (stray_symbol.empty()) add_stray_currency(rows, mapping, *this);

  const OrderComparison comparison(rows, spec);
  columns.resize(spec.examined.size());
  for (std::size_t i = 0; i < columns.size(); ++i) comparison.add(spec.examined[i], columns[i]);
  if (!comparison.settles()) return;

  without_status += mapping.cell(rows, Field::kStatus).empty() ? 1 : 0;
  ValueCounts::Value& signs = order.swapped ? swapped : unswapped;
  signs.positive += comparison.positive();
  signs.negative += comparison.negative();
  const std::string_view seller = mapping.cell(rows, Field::kSeller);
  if (comparison.positive() > 0) return sellers_of_positive.add(seller, 1, 0);
  sellers_of_negative.add(seller, 0, 1);
  buyers_of_negative.add(mapping.cell(rows, Field::kBuyer), 0, 1);
}

void OrderStats::append(const OrderStats& later) {
  columns.resize(std::max(columns.size(), later.columns.size()));
  for (std::size_t i = 0; i < later.columns.size(); ++i) columns[i].append(later.columns[i]);
  orders += later.orders;
  with_several_rows += later.with_several_rows;
  sharing_refs += later.sharing_refs;
  without_status += later.without_status;
  swapped.positive += later.swapped.positive;
  swapped.negative += later.swapped.negative;
  unswapped.positive += later.unswapped.positive;
  unswapped.negative += later.unswapped.negative;
  sellers_of_positive.append(later.sellers_of_positive);
  sellers_of_negative.append(later.sellers_of_negative);
  buyers_of_negative.append(later.buyers_of_negative);
  if (!stray_symbol.empty()) return;
  stray_currency = later.stray_currency;
  stray_symbol = later.stray_symbol;
}

}  // namespace orderbase::importer
