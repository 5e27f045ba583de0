#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "importer/rows/layout.h"

// Columns as a user names them in an option, and reads of them in a message.
namespace orderbase::importer {

// By its exact name, else by its name in any case, else by its number. Errors name `option`.
Result<std::size_t> find_column(const Layout& layout, std::string_view wanted,
                                std::string_view option, bool of_item);

// What an option calls the column: its name, or its number if the name cannot stand there.
std::string option_name(const Layout& layout, std::size_t column);

// The first few, each made safe to print.
std::string list_columns(const Layout& layout, const std::vector<std::size_t>& columns,
                         std::string_view separator);
std::string list_all_columns(const Layout& layout);

}  // namespace orderbase::importer
