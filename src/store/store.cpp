#include "store/store.h"

#include <algorithm>
#include <condition_variable>
#include <future>
#include <mutex>

namespace orderbase {

BatchResult OrderWriter::write_and_wait(Batch batch) {
  // Shared, because the callback may still be returning when the wait ends.
  const auto outcome = std::make_shared<std::promise<BatchResult>>();
  write(std::move(batch), [outcome](BatchResult result) { outcome->set_value(std::move(result)); });
  return outcome->get_future().get();
}

Result<ChangePage> Store::await_changes(std::string_view cursor, std::size_t limit,
                                        std::chrono::seconds wait, const std::stop_token& stop) {
  ChangePage page = TRY(changes(cursor, limit));
  if (!page.is_empty() || wait.count() == 0) return page;
  std::mutex mutex;
  std::condition_variable_any woken;
  bool is_ready = false;
  const std::unique_ptr<Watch> watching = watch(page.next_cursor, [&] {
    const std::scoped_lock lock(mutex);
    is_ready = true;
    woken.notify_one();
  });
  std::unique_lock lock(mutex);
  woken.wait_for(lock, stop, wait, [&] { return is_ready; });
  lock.unlock();
  return changes(page.next_cursor, limit);
}

BatchResult repeat_batch(const BatchRef& ref, std::uint64_t stored_fingerprint,
                         std::span<const OrderId> stored_ids) {
  if (ref.fingerprint != stored_fingerprint)
    return Error{ErrorCode::kRefConflict, "an earlier, different batch has this ref", "ref"};
  std::vector<Result<Outcome>> outcomes;
  outcomes.reserve(stored_ids.size());
  for (const OrderId id : stored_ids) outcomes.emplace_back(Outcome{Effect::kUnchanged, id});
  return outcomes;
}

Error too_many_large_orders() {
  return {
      ErrorCode::kTooLarge,
      "the stored orders that this batch is about are too large together; send fewer at a time"};
}

void hide_unstored_id(Error& error) {
  error.order_id.reset();
  error.message = error.param + " is that of an earlier, different order of this batch";
}

Error maintenance_is_running() {
  return {ErrorCode::kOverloaded, "a verify or a rebuild is running already"};
}

Error maintenance_was_stopped() {
  return {ErrorCode::kUnavailable, "stopped before it had finished"};
}

void CommitSizes::note(std::uint64_t commands) {
  ++commits_[std::ranges::lower_bound(kCommitSizeBounds, commands) - kCommitSizeBounds.begin()];
  commands_ += commands;
}

StoreStats CommitSizes::stats() const {
  StoreStats result{.committed_commands = commands_};
  std::ranges::copy(commits_, result.commits_by_size.begin());
  return result;
}

}  // namespace orderbase
