#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace orderbase {

inline constexpr std::size_t kMaxNameBytes = 255;

bool is_utf8(std::string_view text);
// Returns the bytes if they are UTF-8, and otherwise an excerpt. A file's name may need this.
std::string as_utf8(std::string_view bytes);

inline bool is_control(char32_t character) {
  return character < 0x20 || (character >= 0x7f && character <= 0x9f);
}

// A name is 1 to 255 bytes of UTF-8 without control characters. Errors name `param`.
Result<> check_name(std::string_view name, std::string_view param);

// Hides the password of each URL in a message, since a URL may be given in the wrong place.
std::string without_passwords(std::string text);

// Changes ASCII letters only.
std::string lower_case(std::string_view text);

// Reads decimal digits and nothing else.
std::optional<std::uint64_t> parse_unsigned(std::string_view text);

// Lower-case hexadecimal, which needs no escaping in a URL or a shell.
std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view text);

// XXH3. Stored formats and ids depend on its values.
std::uint64_t hash_of(std::string_view bytes, std::uint64_t seed = 0);

// Like ==, but a loop is faster than memcmp for a few bytes.
inline bool same_short_text(std::string_view one, std::string_view other) {
  if (one.size() != other.size()) return false;
  for (std::size_t i = 0; i < one.size(); ++i) {
    if (one[i] != other[i]) return false;
  }
  return true;
}

}  // namespace orderbase
