#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/decimal.h"
#include "base/time.h"
#include "json/value.h"

namespace orderbase::json {

// Appends compact JSON to a string and places the commas. Text must be UTF-8.
class Writer {
 public:
  explicit Writer(std::string& out) : out_(&out) {}

  Writer& begin_object() { return open('{'); }
  Writer& end_object() { return close('}'); }
  Writer& begin_array() { return open('['); }
  Writer& end_array() { return close(']'); }

  // A name from the source code, which needs no escaping.
  template <std::size_t kSize>
  Writer& key(const char (&name)[kSize]) {  // NOLINT(*-avoid-c-arrays): takes literals only
    separate();
    out_->push_back('"');
    out_->append(name, kSize - 1);
    out_->append("\":", 2);
    after_value_ = false;
    return *this;
  }
  // Any name.
  Writer& escaped_key(std::string_view name);

  Writer& string(std::string_view text);
  Writer& number(std::uint64_t value);
  Writer& boolean(bool value) { return raw(value ? "true" : "false"); }
  Writer& null() { return raw("null"); }
  Writer& value(Value parsed);
  // Text that is JSON already.
  Writer& raw(std::string_view json);

  // These are strings, so that no reader rounds them.
  Writer& id(std::uint64_t value);
  Writer& decimal(const Decimal& value);
  Writer& time(Timestamp value);

 private:
  void separate() {
    if (after_value_) out_->push_back(',');
    after_value_ = true;
  }

  Writer& open(char bracket) {
    separate();
    out_->push_back(bracket);
    after_value_ = false;
    return *this;
  }

  Writer& close(char bracket) {
    out_->push_back(bracket);
    after_value_ = true;
    return *this;
  }

  std::string* out_;
  bool after_value_ = false;
};

// The compact text of a value.
std::string to_string(Value value);

}  // namespace orderbase::json
