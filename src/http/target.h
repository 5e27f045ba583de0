#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace orderbase::http {

struct Parameter {
  std::string name;
  std::string value;

  bool operator==(const Parameter&) const = default;
};

// The path and query of a request, decoded. They may hold any bytes.
struct Target {
  std::vector<std::string> segments;  // "/a/b%2Fc" has "a" and "b/c"
  std::vector<Parameter> parameters;  // in the order given; a `+` is a space

  // Also takes what people type without encoding it, such as UTF-8, brackets and bars. Only a
  // broken percent escape, or a path without its first slash, is an error.
  static Result<Target> parse(std::string_view text);

  // Encodes every byte that could be read as anything but text.
  std::string to_string() const;
};

}  // namespace orderbase::http
