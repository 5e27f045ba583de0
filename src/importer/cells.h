#pragma once

#include <string>
#include <string_view>

#include "base/decimal.h"
#include "base/result.h"
#include "base/time.h"

// The values of cells. What could mean two things is refused. Errors name `field` and the text.
namespace orderbase::importer {

// What a cell's text does not tell by itself.
struct Notation {
  TimeZone timezone;  // of times without an offset
  // The file has numbers like 12,50, so the point in 1.200 may separate thousands.
  bool has_decimal_commas = false;
};

// Without the spaces around it, including no-break and ideographic ones.
std::string_view trimmed(std::string_view text);

// Lowers A to Z only.
std::string lower_case(std::string_view text);

// An order number or a party, unless a spreadsheet has rounded it to 1.23457E+17.
Result<std::string> read_identifier(std::string_view text, std::string_view field);

// A plain decimal: -1234.50.
Result<Decimal> read_number(std::string_view text, const Notation& notation,
                            std::string_view field);
// True of 12,50 and 1.234,5, and also of 1,200.
bool may_have_decimal_comma(std::string_view number);

// RFC 3339, or a date with the year first and perhaps a time and an offset: 2025/1/15 9:05 -0500.
Result<Timestamp> read_time(std::string_view text, const Notation& notation,
                            std::string_view field);

}  // namespace orderbase::importer
