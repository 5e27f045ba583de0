#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "importer/mapping/mapping.h"

namespace orderbase::importer {

// What a heading suggests that its column is about.
enum class ColumnKind : std::uint8_t {
  kUnknown,  // only its values can tell
  kCancellation,
  kRefund,
  kBalanceDue,
  kPayment,  // whether, when or how much was paid
  kStatus,
  kShipment,  // the shipment's status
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
  ColumnKind kind = ColumnKind::kUnknown;
};

// Returns the columns that could contradict the mapping: the order's type, and those that no field
// reads. It leaves out columns that the user ignores, or whose heading is not about the order's
// money. Columns of a known kind come first.
std::vector<ExaminedColumn> columns_to_examine(const Layout& layout, const Mapping& mapping,
                                               const UserOptions& user_options);

bool is_ignored(std::size_t column, const Layout& layout, const UserOptions& user_options);

}  // namespace orderbase::importer
