#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/decimal.h"
#include "base/time.h"
#include "json/value.h"

namespace orderbase::json {

// Appends compact JSON to a string and places the commas. Text must be UTF-8. The string is up to
// date whenever an outermost value is complete.
class Writer {
 public:
  explicit Writer(std::string& out) : out_(&out) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  Writer& begin_object() { return open('{'); }
  Writer& end_object() { return close('}'); }
  Writer& begin_array() { return open('['); }
  Writer& end_array() { return close(']'); }

  // Writes a literal key, which needs no escaping.
  template <std::size_t kSize>
  Writer& key(const char (&name)[kSize]) {  // NOLINT(*-avoid-c-arrays): takes literals only
    char* next = begin_token(kSize + 2);
    *next++ = '"';
    std::memcpy(next, name, kSize - 1);
    next[kSize - 1] = '"';
    next[kSize] = ':';
    next_ = next + kSize + 1;
    after_value_ = false;
    return *this;
  }
  // Writes any key.
  Writer& escaped_key(std::string_view name);

  Writer& string(std::string_view text);
  Writer& number(std::uint64_t value);
  Writer& signed_number(std::int64_t value);
  Writer& boolean(bool value) { return raw(value ? "true" : "false"); }
  Writer& null() { return raw("null"); }
  Writer& value(Value parsed);
  // Writes text that is already JSON.
  Writer& raw(std::string_view json);

  // These are strings, so that no reader rounds them.
  Writer& id(std::uint64_t value);
  Writer& decimal(const Decimal& value);
  Writer& time(Timestamp value);

 private:
  // Tokens are buffered, because appending each to a string costs more than formatting it.
  static constexpr std::size_t kBufferBytes = 2048;
  static constexpr std::size_t kMaxTokenBytes = kBufferBytes - 8;

  char* make_room(std::size_t bytes) {
    if (bytes > static_cast<std::size_t>(buffer_.end() - next_)) flush();
    return next_;
  }

  // Writes a comma if one is needed, and returns the place for a token of up to `bytes`.
  char* begin_token(std::size_t bytes) {
    char* next = make_room(bytes + 1);
    *next = ',';
    return after_value_ ? next + 1 : next;
  }

  Writer& end_value(char* end) {
    next_ = end;
    after_value_ = true;
    if (depth_ == 0) flush();
    return *this;
  }

  Writer& open(char bracket) {
    next_ = begin_token(1);
    *next_++ = bracket;
    after_value_ = false;
    ++depth_;
    return *this;
  }

  Writer& close(char bracket) {
    char* next = make_room(1);
    *next = bracket;
    --depth_;
    return end_value(next + 1);
  }

  template <typename Write>
  Writer& in_quotes(std::size_t max_bytes, Write write);
  void flush();

  std::string* out_;
  std::array<char, kBufferBytes> buffer_;
  char* next_ = buffer_.data();
  int depth_ = 0;
  bool after_value_ = false;
};

// The compact text of a value.
std::string to_string(Value value);

}  // namespace orderbase::json
