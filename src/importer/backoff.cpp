#include "importer/backoff.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

namespace orderbase::importer {

bool Backoff::wait(const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kLongestPause(1000);
  const auto now = std::chrono::steady_clock::now();
  if (!deadline_) deadline_ = now + patience_;
  if (now >= *deadline_) return false;

  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, pause_, [] { return false; });
  pause_ = std::min(2 * pause_, kLongestPause);
  return !stop.stop_requested();
}

}  // namespace orderbase::importer
