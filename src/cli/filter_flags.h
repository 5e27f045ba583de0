#pragma once

#include <array>
#include <initializer_list>
#include <span>
#include <vector>

#include "cli/command.h"
#include "http/target.h"

// Flags that stand for the parameters of a query: --min-amount for min_amount.
namespace orderbase::cli {

inline constexpr Flag kZoneFlag{"--tz", "ZONE",
                                "The IANA zone of dates (default the server's timezone)"};

inline constexpr auto kFilterFlags = std::to_array<Flag>({
    {"--buyer", "NAME", "Orders of this buyer"},
    {"--seller", "NAME", "Orders of this seller"},
    {"--party", "NAME", "Orders with this buyer or seller"},
    {"--ref", "REF", "Orders with this order number"},
    {"--type", "TYPE", "Only this type; repeat for any of several", Times::kAny},
    {"--symbol", "SYMBOL", "Only this symbol; repeat for any of several", Times::kAny},
    {"--status", "STATUS", "Only this status; repeat for any of several", Times::kAny},
    {"--from", "TIME", "Created at or after this time or date"},
    {"--to", "TIME", "Created before this time or date"},
    kZoneFlag,
});

std::vector<Flag> joined(std::span<const Flag> first, std::initializer_list<Flag> others);

std::vector<http::Parameter> parameters_of(std::span<const Flag> flags, const Arguments& arguments);

}  // namespace orderbase::cli
