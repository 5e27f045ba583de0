#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/time.h"

namespace orderbase::importer {

// What a column's name says: "Order Total (EUR)" is an order total in euros.
struct Heading {
  std::string word;      // in lower case, without spaces, punctuation, a currency or a zone
  std::string currency;  // a sign or a code
  std::optional<Timestamp> offset;

  static Heading parse(std::string_view text);
};

// Gives a few headings the word that they mean beside certain others.
void read_in_company(std::span<Heading> headings);

// Whether it is one of any field's names.
bool is_field_heading(std::string_view text);

}  // namespace orderbase::importer
