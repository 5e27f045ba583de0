#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "importer/checks/contradictions.h"
#include "importer/fold/row_set.h"

namespace orderbase::importer {

// A column such as "Amount" or "Refunded" may belong to the item, the order or a basket of several
// sellers. Most orders fit either meaning, so one order that contradicts the mapping raises a
// question about the whole file. A column that the user chose raises none.
std::optional<Question> question_money_columns(const std::vector<RowSet>& group,
                                               const ReadSpec& spec);

// An amount that repeats on all rows of an order may be the order's total, or the price of each of
// several equal items. This class decides from the file's other orders.
class RepeatedAmounts {
 public:
  void add(const RowSet& order, const Mapping& mapping);
  void append(const RepeatedAmounts& later);

  std::optional<Question> question(const ReadSpec& spec) const;

 private:
  bool is_proven_total_ = false;  // in some order it can only be the total
  bool fits_an_item_ = false;     // in some order it is nearer one item's total than their sum
  std::uint64_t ambiguous_orders_ = 0;
  std::string first_ref_;
};

}  // namespace orderbase::importer
