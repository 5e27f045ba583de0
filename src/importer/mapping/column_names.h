#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "importer/mapping/fields.h"
#include "importer/rows/layout.h"

// Parses the headings of columns, and names columns in options and messages.
namespace orderbase::importer {

// A parsed heading. "Order Total (EUR)" has the word "ordertotal" and the currency EUR.
struct Heading {
  std::string word;      // in lower case, without spaces, punctuation, a currency or a zone
  std::string currency;  // a sign or a code
  std::optional<Timestamp> offset;

  static Heading parse(std::string_view text);
};

// Changes the words of headings whose meaning depends on other columns. For example, "Name" is the
// order number in a file that has "Lineitem name".
void apply_heading_rules(std::span<Heading> headings);

// Whether the text is a known heading of any field.
bool is_field_heading(std::string_view text);

// Finds the order's first column whose heading is the field's name, such as "Expires At".
std::optional<std::size_t> find_namesake(const Layout& layout, Field field);

// Finds a column by its exact name, then by its name in any case, then by its number. Errors name
// `option`.
Result<std::size_t> find_column(const Layout& layout, std::string_view wanted,
                                std::string_view option, bool of_item);

// Returns how an option refers to the column: by its name, or by its number if the name would be
// misread there.
std::string option_name(const Layout& layout, std::size_t column);

// Lists the first few names, each made safe to print.
std::string list_columns(const Layout& layout, const std::vector<std::size_t>& columns,
                         std::string_view separator);
std::string list_all_columns(const Layout& layout);

}  // namespace orderbase::importer
