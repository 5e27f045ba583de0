#include "base/text.h"

#include <algorithm>
#include <charconv>
#include <iterator>

#define XXH_INLINE_ALL
#include <boost/algorithm/hex.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/core.h>
#include <xxhash.h>

namespace orderbase {
namespace {

namespace utf = boost::locale::utf;

// Whether the text is UTF-8 and `accepts` every character of it.
template <typename Predicate>
bool all_characters(std::string_view text, Predicate accepts) {
  for (const auto* next = text.begin(); next != text.end();) {
    const bool is_ascii = static_cast<unsigned char>(*next) < 0x80;
    const utf::code_point character =
        is_ascii ? *next++ : utf::utf_traits<char>::decode(next, text.end());
    if (character == utf::illegal || character == utf::incomplete) return false;
    if (!accepts(character)) return false;
  }
  return true;
}

// It has no early exit, so that the loop needs no branch for each byte.
bool is_printable_ascii(std::string_view text) {
  bool all = true;
  for (const char c : text) all &= static_cast<unsigned char>(c - ' ') <= '~' - ' ';
  return all;
}

}  // namespace

bool is_utf8(std::string_view text) {
  // Most text is ASCII, and the compiler turns this loop into a few wide instructions.
  unsigned char bits = 0;
  for (const char c : text) bits |= static_cast<unsigned char>(c);
  return bits < 0x80 || all_characters(text, [](utf::code_point) { return true; });
}

std::string as_utf8(std::string_view bytes) {
  return is_utf8(bytes) ? std::string(bytes) : excerpt(bytes);
}

std::string without_passwords(std::string text) {
  for (std::size_t at = 0; (at = text.find("://", at)) != std::string::npos;) {
    at += 3;
    const std::string_view url = std::string_view(text).substr(at, text.find(' ', at) - at);
    const std::size_t colon = url.find(':');
    const std::size_t end = url.rfind('@');
    if (end == std::string_view::npos || colon > end) continue;
    // The examples in messages have the word "password" there.
    if (url.substr(colon, end - colon) != ":password")
      text.replace(at + colon, end - colon, ":...");
  }
  return text;
}

Result<> check_name(std::string_view name, std::string_view param) {
  if (name.empty()) return invalid_parameter(param, "must not be empty");
  if (name.size() > kMaxNameBytes) {
    return invalid_parameter(
        param, fmt::format("has {} bytes; the limit is {}", name.size(), kMaxNameBytes));
  }
  const auto is_allowed = [](char32_t character) { return !is_control(character); };
  if (is_printable_ascii(name) || all_characters(name, is_allowed)) return {};
  return invalid_parameter(
      param, is_utf8(name) ? "must not contain control characters" : "must be UTF-8 text");
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text) {
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

std::string to_hex(std::string_view bytes) {
  std::string text;
  boost::algorithm::hex_lower(bytes, std::back_inserter(text));
  return text;
}

std::optional<std::string> from_hex(std::string_view text) {
  try {
    return boost::algorithm::unhex(std::string(text));
  } catch (const boost::algorithm::hex_decode_error&) {
    return std::nullopt;
  }
}

std::uint64_t hash_of(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace orderbase
