#include "counters/tiers.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <vector>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fmt/core.h>

namespace orderbase::counters {

Result<std::vector<CellChange>> net_changes(const std::vector<Increment>& increments, Timestamp now,
                                            const Floors& floors) {
  std::vector<CellChange> changes;
  for (const auto& [name, member, by, at] : increments) {
    for (Tier tier = 0; tier < kTierWidths.size(); ++tier) {
      const std::int64_t bucket = at.value_or(now) / kTierWidths[tier];
      if (bucket < floors[tier]) continue;
      changes.push_back({name, tier, bucket, "", by});
      if (!member.empty()) changes.push_back({name, tier, bucket, member, by});
    }
  }
  const auto cell_of = [](const CellChange& change) {
    return std::tie(change.name, change.tier, change.bucket, change.member);
  };
  std::ranges::sort(changes, {}, cell_of);

  std::size_t cells = 0;
  for (std::size_t next = 0; next < changes.size();) {
    CellChange net = changes[next];
    Int128 sum = 0;
    for (; next < changes.size() && cell_of(changes[next]) == cell_of(net); ++next)
      sum += changes[next].by;
    if (!is_in_range(sum)) return counter_out_of_range(net.name);
    net.by = static_cast<std::int64_t>(sum);
    changes[cells++] = net;
  }
  changes.resize(cells);
  return changes;
}

Result<Step> parse_step(std::string_view name, std::string_view param) {
  const auto* found = std::ranges::find(kSteps, name, &StepInfo::name);
  if (found != kSteps.end()) return found->step;
  return invalid_parameter(
      param, fmt::format("takes the steps 1s, 5s, 1m, 5m, 1h, 5h and 1d, not {}", excerpt(name)));
}

Retention::Retention() {
  std::ranges::transform(kSteps, times_.begin(), &StepInfo::default_retention);
}

Result<Retention> Retention::parse(std::string_view text, std::string_view param) {
  Retention retention;
  std::vector<std::string> parts;
  boost::split(parts, text, boost::is_any_of(", "));
  for (const std::string_view part : parts) {
    if (part.empty()) continue;
    const std::size_t equals = part.find('=');
    const std::optional<Timestamp> time =
        equals == std::string_view::npos ? std::nullopt : parse_duration(part.substr(equals + 1));
    if (!time) {
      return invalid_parameter(
          param, fmt::format("must be like 1s=30m,1d=90d, with times in s, m, h or d of up to "
                             "36500d, not {}",
                             excerpt(part)));
    }
    const Step step = TRY(parse_step(part.substr(0, equals), param));
    if (*time < info_of(step).width)
      return invalid_parameter(param, fmt::format("keeps less than one bucket: {}", excerpt(part)));
    retention.times_.at(static_cast<std::size_t>(step)) = *time;
  }
  return retention;
}

}  // namespace orderbase::counters
