#pragma once

#include <string_view>

#include "importer/values/scanner.h"

// Currencies as they are written beside a number.
namespace orderbase::importer {

// Consumes a sign such as € or US$, or a code of three or more capitals. Returns an empty text if
// `in` starts with neither.
std::string_view take_currency(Scanner& in);

// Returns false if an amount written in `currency` cannot be in `symbol`, as with € and USD.
bool may_be_in(std::string_view currency, std::string_view symbol);

// Whether the text is an ISO 4217 code, in capitals.
bool is_iso_code(std::string_view text);

// Returns the commonest currency with that sign. A code is returned unchanged.
std::string_view likeliest_code(std::string_view currency);

// Returns the code if `text` is a well-known code, or a sign that only one currency has. Otherwise
// the result is empty.
std::string_view code_of(std::string_view text);

}  // namespace orderbase::importer
