#include "json/writer.h"

#include <algorithm>
#include <charconv>

#include <boost/json/serialize.hpp>

namespace orderbase::json {
namespace {

constexpr std::size_t kMaxNumberBytes = 20;

constexpr auto kNeedsEscape = [] {
  std::array<std::uint8_t, 256> table{};
  std::fill_n(table.begin(), 0x20, 1);
  table['"'] = table['\\'] = 1;
  return table;
}();

bool needs_escapes(std::string_view text) {
  std::uint8_t found = 0;
  for (const unsigned char byte : text) found |= kNeedsEscape[byte];
  return found != 0;
}

template <typename Integer>
char* write_number(char* next, Integer value) {
  return std::to_chars(next, next + kMaxNumberBytes, value).ptr;
}

}  // namespace

template <typename Write>
Writer& Writer::in_quotes(std::size_t max_bytes, Write write) {
  char* next = begin_token(max_bytes + 2);
  *next = '"';
  next = write(next + 1);
  *next = '"';
  return end_value(next + 1);
}

void Writer::flush() {
  out_->append(buffer_.data(), next_ - buffer_.data());
  next_ = buffer_.data();
}

Writer& Writer::escaped_key(std::string_view name) {
  string(name);
  *make_room(1) = ':';
  ++next_;
  after_value_ = false;
  return *this;
}

Writer& Writer::string(std::string_view text) {
  if (text.size() > kMaxTokenBytes || needs_escapes(text)) {
    return raw(boost::json::serialize(boost::json::string_view(text)));
  }
  return in_quotes(text.size(), [text](char* next) { return next + text.copy(next, text.size()); });
}

Writer& Writer::number(std::uint64_t value) {
  return end_value(write_number(begin_token(kMaxNumberBytes), value));
}

Writer& Writer::signed_number(std::int64_t value) {
  return end_value(write_number(begin_token(kMaxNumberBytes), value));
}

Writer& Writer::value(Value parsed) {
  switch (parsed.type()) {
    case Type::kObject:
      begin_object();
      for (const Value member : parsed) escaped_key(member.key()).value(member);
      return end_object();
    case Type::kArray:
      begin_array();
      for (const Value element : parsed) value(element);
      return end_array();
    case Type::kString:
      return string(parsed.text());
    default:
      return raw(parsed.text());
  }
}

Writer& Writer::raw(std::string_view json) {
  if (json.size() <= kMaxTokenBytes) {
    char* next = begin_token(json.size());
    return end_value(next + json.copy(next, json.size()));
  }
  next_ = begin_token(0);
  flush();
  out_->append(json);
  return end_value(next_);
}

Writer& Writer::id(std::uint64_t value) {
  return in_quotes(kMaxNumberBytes, [value](char* next) { return write_number(next, value); });
}

Writer& Writer::decimal(const Decimal& value) {
  const std::size_t max_bytes = value.text_size_bound();
  if (max_bytes > kMaxTokenBytes) return string(value.to_string());
  return in_quotes(max_bytes, [&value](char* next) { return value.to_chars(next); });
}

Writer& Writer::time(Timestamp value) {
  return in_quotes(kTimeTextBytes, [value](char* next) { return time_to_chars(next, value); });
}

std::string to_string(Value value) {
  std::string text;
  Writer(text).value(value);
  return text;
}

}  // namespace orderbase::json
