#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

// This folder parses the text of one cell as a number, a currency, a time or a status. This header
// has the text helpers that the parsers share.
//
// Nothing here has mutable state, so any thread may call it, and a crash loses nothing.
namespace orderbase::importer {

// Removes surrounding spaces, including no-break and ideographic ones.
std::string_view trimmed(std::string_view text);

// Trims the cell, and removes the wrapping that keeps a spreadsheet from rounding a number: ="007"
// or `007. A database's NULL or \N becomes empty.
std::string_view content_of(std::string_view cell);

// Changes ASCII letters only.
std::string upper_case(std::string_view text);

bool equal_in_any_case(std::string_view one, std::string_view other);

// Whether `word` is one of `words`, which have single spaces between them.
bool is_among(std::string_view word, std::string_view words);

// Whether any of `parts`, which have single spaces between them, is in the text.
bool has_any_of(std::string_view text, std::string_view parts);

// Whether the text is what exports write for a missing value: dashes or N/A.
bool is_placeholder(std::string_view text);

// Whether the text is empty, a placeholder, or a program's null such as None, NaT or a date of
// zeros.
bool holds_nothing(std::string_view text);

// Whether the text is mostly digits, like an amount, a count or a time.
bool looks_numeric(std::string_view text);

// Refuses an order number or a party that a spreadsheet has rounded to 1.23457E+17.
Result<> check_identifier(std::string_view text, std::string_view field);

// Makes an error such as: amount "12,5,0" is not a number.
Error bad_value(std::string_view field, std::string_view text, std::string_view problem);

}  // namespace orderbase::importer
