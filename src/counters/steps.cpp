#include "counters/steps.h"

#include <algorithm>
#include <optional>
#include <vector>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fmt/core.h>

namespace orderbase::counters {

Result<Step> parse_step(std::string_view name, std::string_view param) {
  const auto* found = std::ranges::find(kSteps, name, &StepInfo::name);
  if (found != kSteps.end()) return found->step;
  return invalid_parameter(
      param, fmt::format("takes the steps 1s, 5s, 1m, 5m, 1h, 5h and 1d, not {}", excerpt(name)));
}

Retention::Retention() {
  std::ranges::transform(kSteps, times_.begin(), &StepInfo::usual_retention);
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
