#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "importer/plan/mapping.h"

namespace orderbase::importer {

// What a heading suggests that its column is about.
enum class Topic : std::uint8_t {
  kUnknown,  // only its values can tell
  kCancellation,
  kRefund,
  kBalanceDue,
  kPayment,  // whether, when or how much was paid
  kStatus,
  kShipment,  // its status
  kDirection,
  kCurrency,
  kId,
  kFinalTotal,  // what the buyer was charged
  kTotal,
  kBalance,  // of an invoice or of an account
  kCharge,   // such as tax or shipping
  kDiscount,
};

struct ExaminedColumn {
  std::size_t column = 0;
  Topic topic = Topic::kUnknown;
};

// The columns that could contradict the mapping, by topic: the order's type, and those that no
// field reads, unless the user ignores them or their heading is about something else.
std::vector<ExaminedColumn> columns_to_examine(const Layout& layout, const Mapping& mapping,
                                               const Choices& choices);

bool is_ignored(std::size_t column, const Layout& layout, const Choices& choices);

}  // namespace orderbase::importer
