#include "store/sharded/engine/failure.h"

#include <algorithm>
#include <thread>

#include "base/bytes.h"

namespace orderbase::sharded {

Error error_of(const std::exception& failure) {
  if (const auto* known = dynamic_cast<const Failure*>(&failure)) return known->error();
  if (dynamic_cast<const MalformedBytes*>(&failure) != nullptr) return damaged(failure.what());
  return {ErrorCode::kUnavailable, failure.what()};
}

bool pause_before_retry(SteadyClock::time_point start) {
  // This is longer than a database lets a stalled process keep a lock.
  constexpr std::chrono::seconds kDeadline(8);
  constexpr std::chrono::milliseconds kLongestPause(100);
  const SteadyClock::duration taken = SteadyClock::now() - start;
  if (taken > kDeadline) return false;
  std::this_thread::sleep_for(std::min<SteadyClock::duration>(taken / 4, kLongestPause));
  return true;
}

}  // namespace orderbase::sharded
