#pragma once

#include <cstdint>
#include <string_view>

#include "base/result.h"

namespace orderbase::importer {

// What a cell may say about its order's money. A meaning only raises a question and never sets a
// status, so the matching is looser than in statuses.h.
enum class Meaning : std::uint8_t {
  kNone,
  kYes,
  kNo,
  kPaid,
  kShipped,
  kUnpaid,
  kCancelled,
  kRefunded,   // the order was refunded later
  kRefund,     // the row itself is a refund
  kNotUndone,  // such as "Not cancelled" or "No refund"
  kMoneyIn,
  kMoneyOut,
  kNoMoney,  // such as an invoice that was sent, or an authorisation
};

// Ignores case, and knows the languages of the commonest exports.
Meaning meaning_of(std::string_view cell);

// Reads a yes or a no. Errors name `field`.
Result<bool> read_flag(std::string_view cell, std::string_view field);

}  // namespace orderbase::importer
