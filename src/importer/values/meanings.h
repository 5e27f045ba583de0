#pragma once

#include <cstdint>
#include <string_view>

namespace orderbase::importer {

// What a cell may say about its order's money. These are reasons to ask, never to decide, so they
// are looser than the synonyms of statuses.
enum class Meaning : std::uint8_t {
  kNone,
  kYes,
  kNo,
  kPaid,
  kShipped,
  kUnpaid,
  kCancelled,
  kRefunded,   // the order was, afterwards
  kRefund,     // the row is one
  kNotUndone,  // such as "Not cancelled" or "No refund"
  kMoneyIn,
  kMoneyOut,
  kNoMoney,  // such as an invoice that was sent, or an authorisation
};

// In any case, and in the languages of the commonest exports.
Meaning meaning_of(std::string_view cell);

}  // namespace orderbase::importer
