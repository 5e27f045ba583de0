#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "net/target.h"

namespace orderbase::cli {

enum class Occurs : std::uint8_t { kAtMostOnce, kOnce, kAny, kOnceOrMore };

struct Flag {
  std::string_view name;   // "--limit", or "ID" for a positional argument
  std::string_view value;  // as the help shows it; empty for a switch or a positional argument
  std::string_view help;
  Occurs occurs = Occurs::kAtMostOnce;
};

inline constexpr Flag kJsonFlag{"--json", "", "Print the result as JSON"};

// The values that a command line gave, by flag name: "--limit", or "ID" for a positional argument.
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

// These flags stand for the query parameters of the API, as --min-amount does for min_amount.
inline constexpr Flag kZoneFlag{"--tz", "ZONE",
                                "The IANA zone of dates (default the server's timezone)"};

inline constexpr auto kFilterFlags = std::to_array<Flag>({
    {"--buyer", "NAME", "Orders of this buyer"},
    {"--seller", "NAME", "Orders of this seller"},
    {"--party", "NAME", "Orders with this buyer or seller"},
    {"--ref", "REF", "Orders with this order number"},
    {"--tag", "TAG", "Orders with this tag"},
    {"--type", "TYPE", "Only this type; repeat for any of several", Occurs::kAny},
    {"--symbol", "SYMBOL", "Only this symbol; repeat for any of several", Occurs::kAny},
    {"--status", "STATUS", "Only this status; repeat for any of several", Occurs::kAny},
    {"--from", "TIME", "Created at or after this time or date"},
    {"--to", "TIME", "Created before this time or date"},
    kZoneFlag,
});

std::vector<Flag> joined(std::span<const Flag> first, std::initializer_list<Flag> others);

// Turns the values that were given for `flags` into query parameters.
std::vector<net::Parameter> query_parameters(std::span<const Flag> flags,
                                             const Arguments& arguments);

}  // namespace orderbase::cli
