#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "counters/limits.h"

namespace orderbase::counters {

enum class Step : std::uint8_t { k1s, k5s, k1m, k5m, k1h, k5h, k1d };

struct StepInfo {
  Step step;
  std::string_view name;
  Timestamp width;
  Timestamp usual_retention;
};

inline constexpr auto kSteps = std::to_array<StepInfo>({
    {Step::k1s, "1s", kSecond, 6 * kHour},
    {Step::k5s, "5s", 5 * kSecond, kDay},
    {Step::k1m, "1m", kMinute, 7 * kDay},
    {Step::k5m, "5m", 5 * kMinute, 31 * kDay},
    {Step::k1h, "1h", kHour, 400 * kDay},
    {Step::k5h, "5h", 5 * kHour, 731 * kDay},
    {Step::k1d, "1d", kDay, 1827 * kDay},
});

inline const StepInfo& info_of(Step step) {
  return kSteps.at(static_cast<std::size_t>(step));
}

// Errors name `param`.
Result<Step> parse_step(std::string_view name, std::string_view param);

// How far back each step can be asked for.
class Retention {
 public:
  Retention();
  // Reads "1s=30m,1d=90d"; other steps keep their usual time. Errors name `param`.
  static Result<Retention> parse(std::string_view text, std::string_view param);

  Timestamp of(Step step) const { return times_.at(static_cast<std::size_t>(step)); }

 private:
  std::array<Timestamp, kSteps.size()> times_{};
};

}  // namespace orderbase::counters
