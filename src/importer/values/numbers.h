#pragma once

#include <cstdint>
#include <string_view>

#include "base/decimal.h"
#include "base/result.h"

// Numbers as people write them: 1,234.50 or 1.234,50 € or (1 234.50) or USD 1'234.50-
// or 1,234.50 DR.
namespace orderbase::importer {

enum class DecimalMark : char { kPoint = '.', kComma = ',' };

// How a file uses signs, which only the whole file can show.
struct Signs {
  bool credits_are_negative = false;  // only credits are marked, with CR
  bool refunds_are_negative = false;
};

// The CR or DR beside a number. A debit is negative.
enum class EntryMark : std::uint8_t { kUnmarked, kCredit, kDebit };

struct Number {
  Decimal value;
  std::string_view currency;  // the sign or code beside it, if any
  EntryMark entry = EntryMark::kUnmarked;
};

// Errors name `field` and the text.
Result<Number> read_number(std::string_view text, DecimalMark mark, std::string_view field);

// Guesses the number before the file's decimal mark is known.
std::optional<Number> likely_number(std::string_view text);

// What a number shows of its file's decimal mark.
enum class MarkHint : std::uint8_t {
  kNone,            // 1200, or not a number
  kPoint,           // 12.50 or 1,200,000
  kComma,           // 12,50 or 1.200.000
  kAmbiguousPoint,  // 1.200
  kAmbiguousComma,  // 1,200
};

MarkHint mark_hint(std::string_view text);

}  // namespace orderbase::importer
