#pragma once

#include <string_view>

#include "importer/values/scanner.h"

// Currencies as they are written beside a number.
namespace orderbase::importer {

// A sign such as € or US$, or a code of three capitals or more. Empty if `in` starts with neither.
std::string_view take_currency(Scanner& in);

// False where an amount in `currency` cannot be one in `symbol`: € or EUR, and USD.
bool may_be_in(std::string_view currency, std::string_view symbol);

// Whether it is a code of ISO 4217, in capitals.
bool is_iso_code(std::string_view text);

// The commonest currency with that sign, or the code itself.
std::string_view likeliest_code(std::string_view currency);

// The code that `text` stands for, if it is a well-known one or the sign of only one. Else empty.
std::string_view code_of(std::string_view text);

}  // namespace orderbase::importer
