#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "importer/plan/candidates.h"

namespace orderbase::importer {

// How often each of the first few different texts occurs.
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
  // There were more, and counting has stopped.
  bool is_overfull() const { return is_overfull_; }

 private:
  std::vector<std::uint64_t> hashes_;
  std::vector<Value> values_;
  bool is_overfull_ = false;
};

// What an examined column holds. All counts are of orders.
struct ColumnEvidence {
  // Of those that would settle.
  ValueCounts values;
  std::uint64_t blank = 0;
  std::uint64_t filled = 0;
  std::uint64_t zero = 0;
  std::uint64_t equal_to_amount = 0;

  // Of all, where the cell is filled and is no zero.
  std::uint64_t compared = 0;
  std::uint64_t numbers = 0;
  std::uint64_t near = 0;  // from half the amount to twice it
  std::uint64_t above = 0;
  std::uint64_t marked_up = 0;  // a little more, as with tax
  std::uint64_t differing = 0;  // and not by its tax, shipping or discounts

  // Of those with several rows.
  std::uint64_t varying = 0;
  std::uint64_t summed = 0;    // its sum is nearer the amount than its first value is
  std::uint64_t distinct = 0;  // each row has an id of its own

  void append(const ColumnEvidence& later);
};

// What whole orders show against the mapping. It is gathered before the file's notation is known.
struct OrderEvidence {
  std::vector<ColumnEvidence> columns;  // as Reading::examined, once an order was added

  std::uint64_t orders = 0;
  std::uint64_t with_several_rows = 0;
  std::uint64_t sharing_refs = 0;
  std::uint64_t without_status = 0;

  // By whether --swap-when takes them.
  ValueCounts::Value swapped;
  ValueCounts::Value unswapped;
  ValueCounts sellers_of_positive;
  ValueCounts sellers_of_negative;
  ValueCounts buyers_of_negative;

  // Of the first order whose symbol is no currency, though it has a price or its amount names one.
  std::string stray_currency;
  std::string stray_symbol;

  void add(const Candidate& order, const Reading& reading);
  void append(const OrderEvidence& later);

  // Whether so many orders share a ref and a seller that each buyer must number its own.
  bool has_refs_per_buyer() const { return sharing_refs > 0 && 20 * sharing_refs >= orders; }
};

}  // namespace orderbase::importer
