#pragma once

#include <optional>
#include <string_view>

#include "base/time.h"

// Parses the time zone that follows a time or stands in a heading.
namespace orderbase::importer {

// Returns milliseconds ahead of UTC, for "UTC", "GMT+8", "-05:00" or an unambiguous abbreviation.
std::optional<Timestamp> read_offset(std::string_view text);

// Whether in_zone() may understand it.
bool names_a_zone(std::string_view text);

// `zone` is an offset or an IANA name. An ambiguous abbreviation such as CST is accepted only if it
// matches the offset of the `usual` zone at that time.
std::optional<Timestamp> in_zone(const CivilTime& time, std::string_view zone,
                                 const TimeZone& usual);

}  // namespace orderbase::importer
