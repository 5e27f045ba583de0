#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

// The text of cells.
namespace orderbase::importer {

// Without the spaces around it, including no-break and ideographic ones.
std::string_view trimmed(std::string_view text);

// Also without what exports add to keep a spreadsheet from rounding a number: ="007" or `007. A
// database's NULL or \N is empty.
std::string_view content_of(std::string_view cell);

// Changes ASCII letters only.
std::string upper_case(std::string_view text);

bool equal_in_any_case(std::string_view one, std::string_view other);

// Whether `word` is one of `words`, which have single spaces between them.
bool is_among(std::string_view word, std::string_view words);

// Whether any of `parts`, which have single spaces between them, is in the text.
bool has_any_of(std::string_view text, std::string_view parts);

// What exports write for no value: dashes, or N/A.
bool is_placeholder(std::string_view text);

// Empty, a placeholder, or what a program writes for nothing: None, NaT or a date of zeros.
bool holds_nothing(std::string_view text);

// Digits, and no word: an amount, a count or a time.
bool looks_numeric(std::string_view text);

// Refuses an order number or a party that a spreadsheet has rounded to 1.23457E+17.
Result<> check_identifier(std::string_view text, std::string_view field);

// As: amount "12,5,0" is not a number.
Error bad_value(std::string_view field, std::string_view text, std::string_view problem);

}  // namespace orderbase::importer
