#pragma once

#include <cstdint>
#include <string_view>

#include "base/decimal.h"
#include "base/result.h"

// Numbers as people write them: 1,234.50 or 1.234,50 € or (1 234.50) or USD 1'234.50-.
namespace orderbase::importer {

enum class DecimalMark : char { kPoint = '.', kComma = ',' };

struct Number {
  Decimal value;
  std::string_view currency;  // the sign or code beside it, if any
};

// Errors name `field` and the text.
Result<Number> read_number(std::string_view text, DecimalMark mark, std::string_view field);

// What a number shows of its file's decimal mark.
enum class MarkHint : std::uint8_t {
  kNone,           // 1200, or not a number
  kPoint,          // 12.50 or 1,200,000
  kComma,          // 12,50 or 1.200.000
  kDoubtfulPoint,  // 1.200
  kDoubtfulComma,  // 1,200
};

MarkHint mark_hint(std::string_view text);

}  // namespace orderbase::importer
