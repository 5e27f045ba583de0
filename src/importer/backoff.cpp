#include "importer/backoff.h"

#include <algorithm>
#include <utility>

#include "base/thread_pool.h"

namespace orderbase::importer {

bool Backoff::wait(const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kLongestPause(1000);
  const auto now = std::chrono::steady_clock::now();
  if (!deadline_) deadline_ = now + patience_;
  if (now >= *deadline_) return false;

  return pause_for(std::exchange(pause_, std::min(2 * pause_, kLongestPause)), stop);
}

}  // namespace orderbase::importer
