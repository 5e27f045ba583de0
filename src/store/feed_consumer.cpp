#include "store/feed_consumer.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/threads.h"
#include "json/fields.h"
#include "orders/limits.h"

namespace orderbase {
namespace {

// A longer wait would delay the renewal of the lease.
constexpr std::chrono::seconds kFeedWait(1);
constexpr std::chrono::milliseconds kFeedRetryPause(500);

}  // namespace

void write_feed_position(json::Writer& out, const FeedPosition& position) {
  out.key("cursor").string(position.cursor).key("whole_at").number(position.complete_at);
}

Result<FeedPosition> read_feed_position(const MetaRecord& record) {
  // The lag of a new consumer counts from its first start.
  FeedPosition position{.complete_at = record.now};
  if (!record.document) return position;
  const json::Value root = record.document->root();
  position.cursor = TRY(json::text_member(root, "cursor"));
  position.complete_at = static_cast<Timestamp>(TRY(json::count_member(root, "whole_at")));
  return position;
}

std::optional<Timestamp> FeedStatus::lag_ms(Timestamp now) const {
  if (complete_at == 0) return std::nullopt;
  if (is_waiting) return 0;
  // A standby sees only the holder's record, which is up to two renewals old even without lag.
  const Timestamp allowance = is_standby ? 3 * kMetaLeaseRenewal.count() : 0;
  return std::max<Timestamp>(now - complete_at - allowance, 0);
}

FeedConsumer::FeedConsumer(OrderSource& source, FeedSink& sink, LeasedRecord* lease, Clock clock)
    : source_(&source), sink_(&sink), lease_(lease), clock_(std::move(clock)) {}

void FeedConsumer::run(const std::stop_token& stop) {
  do {
    const Result<> ended = run_until_failure(stop);
    if (stop.stop_requested()) return;
    set_problem(ended ? std::nullopt : std::optional(ended.error().message));
  } while (pause_for(kFeedRetryPause, stop));
}

void FeedConsumer::seek(FeedPosition position) {
  position_ = std::move(position);
  was_empty_ = was_caught_up_ = false;
  update_status(/*is_waiting=*/false);
}

FeedStatus FeedConsumer::status() const {
  const std::scoped_lock lock(mutex_);
  return status_;
}

// Succeeds after a stop, and at once if another process has the lease.
Result<> FeedConsumer::run_until_failure(const std::stop_token& stop) {
  if (!TRY(take_lease())) return {};
  was_empty_ = was_caught_up_ = false;
  Result<> outcome = sink_->open(stop);
  while (outcome && !stop.stop_requested()) outcome = deliver_page(stop);
  sink_->close(stop);
  // The lease is also released after a failure, because another server may not have that failure.
  if (lease_ != nullptr) lease_->release();
  return outcome;
}

Result<bool> FeedConsumer::take_lease() {
  if (lease_ == nullptr) return true;
  const bool is_taken = TRY(lease_->try_take());
  const std::scoped_lock lock(mutex_);
  status_.is_standby = !is_taken;
  status_.holder = lease_->holder_process();
  return is_taken;
}

Result<> FeedConsumer::deliver_page(const std::stop_token& stop) {
  TRY(sink_->prepare(stop));

  // Only an empty page shows that nothing arrived while the sink was writing, so it waits after
  // those alone. Then the sink stays complete for as long as the wait lasts.
  const bool waits = was_empty_ && !sink_->is_busy();
  const bool is_complete = waits && was_caught_up_;
  const Timestamp asked_at = clock_();
  update_status(is_complete);
  Result<ChangePage> page = source_->await_changes(
      position_.cursor, kMaxPageSize, waits ? kFeedWait : std::chrono::seconds(0), stop);
  if (page && is_complete) {
    // The thread may have been descheduled after the wait, and knows nothing of that time.
    const Timestamp wait_end = asked_at + std::chrono::milliseconds(kFeedWait).count();
    position_.complete_at = std::min(clock_(), wait_end);
  }
  update_status(/*is_waiting=*/false);

  // A cursor that the store cannot parse will never work either.
  if (!page && page.error().param == "cursor") {
    seek({.complete_at = position_.complete_at});
    return sink_->on_cursor_expired(page.error());
  }
  if (!page) return page.error();

  if (lease_ != nullptr) TRY(lease_->save_if_due());
  std::string next_cursor = page->next_cursor;
  was_empty_ = page->is_empty();
  was_caught_up_ = page->caught_up;
  TRY(sink_->write(*std::move(page), asked_at, stop));
  position_.cursor = std::move(next_cursor);
  if (was_caught_up_ && !is_complete) position_.complete_at = asked_at;
  update_status(/*is_waiting=*/false);
  set_problem(std::nullopt);
  if (!waits || !was_empty_ || stop.stop_requested()) return {};
  was_empty_ = false;  // changes may arrive while the sink does its idle work
  return sink_->on_idle(stop);
}

void FeedConsumer::update_status(bool is_waiting) {
  const std::scoped_lock lock(mutex_);
  status_.complete_at = position_.complete_at;
  status_.is_waiting = is_waiting;
}

void FeedConsumer::set_problem(const std::optional<std::string>& problem) {
  std::unique_lock lock(mutex_);
  if (std::exchange(status_.problem, problem) == problem) return;
  lock.unlock();
  sink_->on_problem(problem);
}

}  // namespace orderbase
