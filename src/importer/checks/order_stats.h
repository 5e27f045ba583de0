#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "importer/fold/row_set.h"

namespace orderbase::importer {

// Counts how often each of the first 64 distinct texts occurs.
class ValueCounts {
 public:
  struct Value {
    std::string text;
    std::uint64_t positive = 0;  // orders, by the sign of their amount
    std::uint64_t negative = 0;
  };

  void add(std::string_view text, std::uint64_t positive, std::uint64_t negative);
  void append(const ValueCounts& later);

  const std::vector<Value>& values() const { return values_; }
  bool has(std::string_view text) const;
  // Whether there were too many distinct texts, so that counting has stopped.
  bool is_overfull() const { return is_overfull_; }

 private:
  std::vector<std::uint64_t> hashes_;
  std::vector<Value> values_;
  bool is_overfull_ = false;
};

// The statistics of one examined column. All numbers count orders.
struct ColumnStats {
  // These count the orders that would settle.
  ValueCounts values;
  std::uint64_t blank = 0;
  std::uint64_t filled = 0;
  std::uint64_t zero = 0;
  std::uint64_t equal_to_amount = 0;

  // These count all orders whose cell is filled and is not zero.
  std::uint64_t compared = 0;
  std::uint64_t numbers = 0;
  std::uint64_t near = 0;  // from half the amount to twice it
  std::uint64_t above = 0;
  std::uint64_t marked_up = 0;  // a little above the amount, as with tax
  std::uint64_t differing = 0;  // unequal to the amount, and no subtotal of it

  // These count the orders that have several rows.
  std::uint64_t varying = 0;
  std::uint64_t summed = 0;    // the column is per item, so its sum was compared
  std::uint64_t distinct = 0;  // each row has an id of its own

  void append(const ColumnStats& later);
};

// The statistics of a file's orders that the checks need. They are gathered before the file's
// decimal mark is known, so numbers are read with likely_number().
struct OrderStats {
  std::vector<ColumnStats> columns;  // parallel to ReadSpec::examined; empty without orders

  std::uint64_t orders = 0;
  std::uint64_t with_several_rows = 0;
  std::uint64_t sharing_refs = 0;
  std::uint64_t without_status = 0;

  // The signs of the orders that --swap-when matches, and of the others.
  ValueCounts::Value swapped;
  ValueCounts::Value unswapped;
  ValueCounts sellers_of_positive;
  ValueCounts sellers_of_negative;
  ValueCounts buyers_of_negative;

  // These come from the first order whose symbol is not a currency although it has a price, or
  // although its amount names a currency. Such a symbol is probably a ticker.
  std::string stray_currency;
  std::string stray_symbol;

  void add(const RowSet& order, const ReadSpec& spec);
  void append(const OrderStats& later);

  // Whether so many orders share a ref and a seller that each buyer must number its own.
  bool has_refs_per_buyer() const { return sharing_refs > 0 && 20 * sharing_refs >= orders; }
};

}  // namespace orderbase::importer
