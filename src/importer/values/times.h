#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/result.h"
#include "base/time.h"

// Times as people and programs write them: 2025-01-15 17:41, 15/1/25 5:41 PM, Jan 15, 2025,
// 2025年1月15日, 20250115, a spreadsheet's 45672.5, or Unix time in seconds to nanoseconds.
namespace orderbase::importer {

enum class DateOrder : std::uint8_t { kDmy, kMdy, kYmd };

inline constexpr std::array<std::string_view, 3> kDateOrderNames{"dmy", "mdy", "ymd"};
std::optional<DateOrder> date_order_named(std::string_view name);

// The settings for reading a time whose text is not complete by itself.
struct TimeNotation {
  std::optional<DateOrder> order;  // without one, an ambiguous date is an error
  TimeZone zone;
  std::optional<Timestamp> offset;  // ahead of UTC, in place of `zone`
};

// Errors name `field` and the text.
Result<Timestamp> read_time(std::string_view text, const TimeNotation& notation,
                            std::string_view field);

// What a date shows of its file's order.
struct DateOrderHint {
  std::bitset<3> fitting;  // by DateOrder; none if the order does not matter, or none fits
  bool is_ambiguous = false;
};

DateOrderHint date_order_hint(std::string_view text);

// Whether the text is a valid date in some order. A bare number does not count.
bool looks_like_a_date(std::string_view text);

}  // namespace orderbase::importer
