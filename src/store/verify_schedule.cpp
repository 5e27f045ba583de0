#include "store/verify_schedule.h"

#include <fmt/core.h>

#include "base/log.h"
#include "base/thread_pool.h"
#include "store/last_verify.h"

namespace orderbase {
namespace {

using namespace std::chrono_literals;

Result<> verify_if_due(Store& store, const VerifyOptions& options, Timestamp every_ms,
                       const std::stop_token& stop) {
  const Remembered before = TRY(recall_verify(store, options.kind));
  if (before.last && before.now - before.last->at < every_ms) return {};
  const VerifyReport report = TRY(store.verify(stop, options));
  remember_verify(store, options.kind, report);
  if (report.examples.empty()) return {};
  log_warning(fmt::format("the {} verify found {} differences, such as: {}", name_of(options.kind),
                          report.differences, report.examples.front().description));
  return {};
}

std::jthread keep_verifying(Store& store, const VerifyOptions& options, Timestamp every_ms) {
  return std::jthread([&store, options, every_ms](const std::stop_token& stop) {
    for (auto pause = 0s; pause_for(pause, stop);) {
      const Result<> done = verify_if_due(store, options, every_ms, stop);
      const bool has_failed = !done && done.error().code != ErrorCode::kOverloaded;
      if (has_failed && !stop.stop_requested())
        log_warning(
            fmt::format("the {} verify failed: {}", name_of(options.kind), done.error().message));
      pause = has_failed ? 30s : (done && every_ms == 0 ? 0s : 1s);
    }
  });
}

}  // namespace

std::vector<std::jthread> start_verifying(Store& store, const VerifySchedule& schedule) {
  std::vector<std::jthread> threads;
  if (const auto every = schedule.full_every_ms)
    threads.push_back(keep_verifying(store, {.rate = schedule.rate}, *every));
  if (const auto every = schedule.incremental_every_ms)
    threads.push_back(
        keep_verifying(store, {.kind = VerifyKind::kIncremental, .rate = schedule.rate}, *every));
  if (schedule.is_continuous)
    threads.push_back(keep_verifying(store, {VerifyKind::kContinuous}, 0));
  return threads;
}

}  // namespace orderbase
