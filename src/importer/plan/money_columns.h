#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "importer/plan/candidates.h"
#include "importer/plan/question.h"

namespace orderbase::importer {

// "Amount" or "Refunded" may be the item's, the order's or the whole basket's. Most orders read
// well enough either way, so one that puts it in doubt raises a question about all. A
// column that the user chose is not doubted.
std::optional<Question> question_money_columns(const std::vector<Candidate>& group,
                                               const Reading& reading);

// An amount that is the same on all of an order's rows may be its total, or the price of each of
// several like items. Only the file's other orders can tell.
class RepeatedAmounts {
 public:
  void add(const Candidate& order, const Mapping& mapping);
  void append(const RepeatedAmounts& later);

  std::optional<Question> question(const Reading& reading) const;

 private:
  bool is_vouched_for_ = false;  // in some order it can only be the total
  bool fits_an_item_ = false;    // in some order it is nearer one item's total than their sum
  std::uint64_t doubtful_orders_ = 0;
  std::string first_ref_;
};

}  // namespace orderbase::importer
