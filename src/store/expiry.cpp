#include "store/expiry.h"

#include <algorithm>
#include <chrono>
#include <string>

#include <pthread.h>

#include "base/log.h"
#include "base/threads.h"

namespace orderbase {
namespace {

// Other writes wait behind one such batch, for a few milliseconds.
constexpr std::size_t kOrdersASweepBatch = 500;
constexpr std::chrono::milliseconds kSweepPause(500);

// Fails only if no order expired, so that one bad shard does not hold up the others.
Result<std::uint64_t> expire_orders(Store& store, std::span<const OrderId> ids) {
  Batch batch;
  batch.commands.reserve(ids.size());
  for (const OrderId id : ids) batch.commands.emplace_back(ExpireOrder{id});
  const std::vector<Result<Outcome>> outcomes = TRY(store.write_and_wait(std::move(batch)));
  const std::uint64_t expired = std::ranges::count_if(outcomes, [](const Result<Outcome>& outcome) {
    return outcome && outcome->effect == Effect::kUpdated;
  });
  for (const Result<Outcome>& outcome : outcomes) {
    if (expired == 0 && !outcome) return outcome.error();
  }
  return expired;
}

Result<> sweep(Store& store, const std::stop_token& stop, std::atomic<std::uint64_t>& total) {
  for (std::size_t limit = kOrdersASweepBatch; !stop.stop_requested();) {
    const std::vector<OrderId> ids = TRY(store.due_orders(limit));
    if (ids.empty()) break;
    Result<std::uint64_t> expired = expire_orders(store, ids);
    if (!expired && expired.error().code == ErrorCode::kTooLarge && limit > 1) {
      limit /= 2;
      continue;
    }
    if (!expired) return std::move(expired.error());
    // If none expired, another server is sweeping the same orders.
    if (*expired == 0) break;
    total += *expired;
  }
  return {};
}

}  // namespace

Result<std::uint64_t> sweep_due_orders(Store& store, const std::stop_token& stop) {
  std::atomic<std::uint64_t> expired = 0;
  TRY(sweep(store, stop, expired));
  return expired.load();
}

ExpirySweeper::ExpirySweeper(Store& store)
    : thread_([this, &store](const std::stop_token& stop) { run(store, stop); }) {}

void ExpirySweeper::run(Store& store, const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "expiry");
  bool was_failing = false;
  do {
    const Result<> swept = sweep(store, stop, expired_);
    if (!swept && !was_failing && !stop.stop_requested())
      log_warning("due orders cannot be expired for now", {{"error", swept.error().message}});
    was_failing = !swept;
  } while (pause_for(kSweepPause, stop));
}

}  // namespace orderbase
