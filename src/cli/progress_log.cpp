#include "cli/progress_log.h"

#include <fmt/format.h>

#include "base/log.h"

namespace orderbase::cli {

void ProgressLog::reached(std::uint64_t done) {
  constexpr std::chrono::seconds kInterval(2);
  const SteadyClock::time_point now = SteadyClock::now();
  if (now - logged_ < kInterval) return;
  logged_ = now;
  const double seconds = std::chrono::duration<double>(now - started_).count();
  log_info(fmt::format("{} of {} {}, {:.0f} a second", done, total_, unit_,
                       static_cast<double>(done) / seconds));
}

}  // namespace orderbase::cli
