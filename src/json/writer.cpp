#include "json/writer.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <boost/json/serialize.hpp>

namespace orderbase::json {
namespace {

// Without branches, so that the compiler can look at many bytes at once.
bool needs_escapes(std::string_view text) {
  unsigned found = 0;
  for (const unsigned char byte : text) {
    found |= static_cast<unsigned>(byte < 0x20) | static_cast<unsigned>(byte == '"') |
             static_cast<unsigned>(byte == '\\');
  }
  return found != 0;
}

void append_number(std::string& text, std::uint64_t value) {
  std::array<char, 20> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), value).ptr;
  text.append(digits.data(), end - digits.data());
}

}  // namespace

Writer& Writer::escaped_key(std::string_view name) {
  string(name);
  out_->push_back(':');
  after_value_ = false;
  return *this;
}

Writer& Writer::string(std::string_view text) {
  if (needs_escapes(text)) return raw(boost::json::serialize(boost::json::string_view(text)));
  separate();
  out_->push_back('"');
  out_->append(text);
  out_->push_back('"');
  return *this;
}

Writer& Writer::number(std::uint64_t value) {
  separate();
  append_number(*out_, value);
  return *this;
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
  separate();
  out_->append(json);
  return *this;
}

Writer& Writer::id(std::uint64_t value) {
  open('"');
  append_number(*out_, value);
  return close('"');
}

Writer& Writer::decimal(const Decimal& value) {
  open('"');
  value.append_to(*out_);
  return close('"');
}

Writer& Writer::time(Timestamp value) {
  open('"');
  append_time(*out_, value);
  return close('"');
}

std::string to_string(Value value) {
  std::string text;
  Writer(text).value(value);
  return text;
}

}  // namespace orderbase::json
