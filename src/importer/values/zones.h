#pragma once

#include <optional>
#include <string_view>

#include "base/time.h"

// What follows a time, or stands in a heading, to name its zone.
namespace orderbase::importer {

// Milliseconds ahead of UTC, for "UTC", "GMT+8", "-05:00" or a name that only one zone has.
std::optional<Timestamp> read_offset(std::string_view text);

// Whether in_zone() may understand it.
bool names_a_zone(std::string_view text);

// `zone` is an offset or an IANA name. One that several zones have, such as CST, counts only if it
// is what the `usual` zone was called at that time.
std::optional<Timestamp> in_zone(const CivilTime& time, std::string_view zone,
                                 const TimeZone& usual);

}  // namespace orderbase::importer
