#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace orderbase::cli {

// What a command line gave, under the flags' names: "--limit", or "ID" for a positional one.
class Arguments {
 public:
  struct Range {
    std::uint64_t least;
    std::uint64_t most;
  };

  void set(std::string_view flag, std::vector<std::string> values);

  bool has(std::string_view flag) const { return values_.contains(flag); }
  std::optional<std::string> text(std::string_view flag) const;
  std::vector<std::string> all(std::string_view flag) const;
  Result<std::uint64_t> number(std::string_view flag, Range range, std::uint64_t if_absent) const;

 private:
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
};

}  // namespace orderbase::cli
