#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "base/text.h"

// Texts in cells are lines with tabs between their fields, which no name can contain.
namespace orderbase::sharded {

// Removes the text up to a separator, and the separator, from the start of `rest`.
inline std::string_view take_field(std::string_view& rest, char separator = '\t') {
  const std::string_view taken = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(rest.size(), taken.size() + 1));
  return taken;
}

inline std::string_view take_line(std::string_view& rest) {
  return take_field(rest, '\n');
}

inline std::uint64_t take_number(std::string_view& rest) {
  const std::string_view field = take_field(rest);
  if (const std::optional<std::uint64_t> number = parse_unsigned(field)) return *number;
  throw MalformedBytes("a row has " + excerpt(field) + " for a number");
}

}  // namespace orderbase::sharded
