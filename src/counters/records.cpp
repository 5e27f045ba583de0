#include "counters/records.h"

#include <cstdlib>
#include <utility>

#include "base/bytes.h"
#include "base/text.h"

namespace orderbase::counters {
namespace {

constexpr char kText = '~';
constexpr char kEscape = '\1';  // a zero is stored as \1\1, and \1 as \1\2

std::string nines_complement(std::string digits) {
  for (char& digit : digits) digit = static_cast<char>('9' - digit + '0');
  return digits;
}

// A letter tells the sign and the length: -12 is X87, 0 is b0, and 345 is d345.
std::string encode_number(std::int64_t number) {
  const std::string digits = std::to_string(std::abs(number));
  if (number >= 0) return static_cast<char>('a' + digits.size()) + digits;
  return static_cast<char>('Z' - digits.size()) + nines_complement(digits);
}

std::string encode_text(std::string_view text) {
  std::string bytes(1, kText);
  for (const char next : text) {
    const bool is_escaped = next == '\0' || next == kEscape;
    if (is_escaped) bytes += kEscape;
    bytes += is_escaped ? static_cast<char>(next + 1) : next;
  }
  return bytes;
}

FieldValue decode_value(std::string_view bytes) {
  ByteReader in(bytes);
  const auto mark = static_cast<char>(in.byte());
  if (mark == kText) {
    std::string text;
    while (!in.at_end()) {
      const auto next = static_cast<char>(in.byte());
      text += next == kEscape ? static_cast<char>(in.byte() - 1) : next;
    }
    return text;
  }
  const std::string digits(in.rest());
  const auto size = parse_unsigned(mark > 'a' ? digits : nines_complement(digits));
  if (!size || !std::in_range<std::int64_t>(*size))
    throw MalformedBytes("a field of a board is neither a number nor text");
  return static_cast<std::int64_t>(*size) * (mark > 'a' ? 1 : -1);
}

std::string_view read_to_zero(ByteReader& in) {
  const std::string_view bytes = in.raw(in.rest().find('\0'));
  in.byte();
  return bytes;
}

}  // namespace

std::string encode_value(const FieldValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? encode_text(*text) : encode_number(std::get<std::int64_t>(value));
}

std::string encode_record(const Fields& fields) {
  std::string record;
  for (const auto& [field, value] : fields)
    record.append(field).append(1, '\0').append(encode_value(value)).append(1, '\0');
  return record;
}

Fields decode_record(std::string_view record) {
  Fields fields;
  for (ByteReader in(record); !in.at_end();) {
    const std::string_view field = read_to_zero(in);
    fields.emplace(field, decode_value(read_to_zero(in)));
  }
  return fields;
}

}  // namespace orderbase::counters
