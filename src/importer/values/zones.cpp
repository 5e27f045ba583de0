#include "importer/values/zones.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/text.h"
#include "importer/values/cells.h"
#include "importer/values/scanner.h"

namespace orderbase::importer {
namespace {

using Abbreviation = std::pair<std::string_view, int>;

constexpr Timestamp kMinute = 60'000;

constexpr auto kZoneHours = std::to_array<Abbreviation>(
    {{"z", 0},     {"utc", 0},   {"gmt", 0},   {"est", -5}, {"edt", -4}, {"cdt", -5}, {"mst", -7},
     {"mdt", -6},  {"pst", -8},  {"pdt", -7},  {"wet", 0},  {"west", 1}, {"cet", 1},  {"cest", 2},
     {"eet", 2},   {"eest", 3},  {"msk", 3},   {"hkt", 8},  {"sgt", 8},  {"jst", 9},  {"kst", 9},
     {"aest", 10}, {"aedt", 11}, {"nzst", 12}, {"nzdt", 13}});

constexpr auto kSharedNameMinutes = std::to_array<Abbreviation>({{"BST", 60},
                                                                 {"BST", 360},
                                                                 {"CST", -360},
                                                                 {"CST", 480},
                                                                 {"IST", 60},
                                                                 {"IST", 120},
                                                                 {"IST", 330}});

// Requires a slash, because the system also has zones named like abbreviations, such as EST.
std::optional<TimeZone> iana_zone(std::string_view name) {
  if (name.find('/') == std::string_view::npos) return std::nullopt;
  Result<TimeZone> zone = TimeZone::named(name);
  return zone ? std::optional(*std::move(zone)) : std::nullopt;
}

}  // namespace

std::optional<Timestamp> read_offset(std::string_view text) {
  Scanner in(text);
  const std::string name = lower_case(in.letters());
  const auto* zone = std::ranges::find(kZoneHours, name, [](auto pair) { return pair.first; });
  if (in.at_end() && zone != kZoneHours.end()) return kMinute * 60 * zone->second;

  in.take_spaces();
  const bool behind = in.take("-");
  if ((!name.empty() && !is_among(name, "utc gmt")) || (!behind && !in.take("+"))) return {};
  const std::string_view digits = in.digits();
  const bool has_both = digits.size() == 4;
  const int hours = number_of(has_both ? digits.substr(0, 2) : digits, name.empty() ? 2 : 1, 2);
  int minutes = has_both ? number_of(digits.substr(2), 2, 2) : 0;
  if (!has_both && in.take(":")) minutes = number_of(in.digits(), 2, 2);
  // Programs repeat the offset by name: +0800 CST, or GMT+0800 (China Standard Time).
  const bool is_whole = in.at_end() || (in.take_space() && in.digits().empty());
  if (hours < 0 || hours > 23 || minutes < 0 || minutes > 59 || !is_whole) return std::nullopt;
  return (behind ? -kMinute : kMinute) * (hours * 60 + minutes);
}

bool names_a_zone(std::string_view text) {
  return read_offset(text) ||
         std::ranges::count(kSharedNameMinutes, text, &Abbreviation::first) > 0 || iana_zone(text);
}

std::optional<Timestamp> in_zone(const CivilTime& time, std::string_view zone,
                                 const TimeZone& usual) {
  const Timestamp as_utc = TimeZone().to_timestamp(time);
  if (const std::optional<Timestamp> offset = read_offset(zone)) return as_utc - *offset;
  if (const std::optional<TimeZone> named = iana_zone(zone)) return named->to_timestamp(time);
  const Timestamp as_usual = usual.to_timestamp(time);
  const Abbreviation meant{zone, (as_utc - as_usual) / kMinute};
  return std::ranges::count(kSharedNameMinutes, meant) > 0 ? std::optional(as_usual) : std::nullopt;
}

}  // namespace orderbase::importer
