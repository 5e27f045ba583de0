#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace orderbase::net {

struct Parameter {
  std::string name;
  std::string value;

  bool operator==(const Parameter&) const = default;
};

// The decoded path and query of a URL. They may hold any bytes.
struct Target {
  std::vector<std::string> segments;  // "/a/b%2Fc" has "a" and "b/c"
  std::vector<Parameter> parameters;  // in the order given; a `+` is a space

  // Also accepts characters that people type without encoding them, such as UTF-8, brackets and
  // bars. The only errors are a broken percent escape and a path without its first slash.
  static Result<Target> parse(std::string_view text);

  // Percent-encodes every byte except the unreserved characters.
  std::string to_string() const;
};

}  // namespace orderbase::net
