#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "backoffice/backoffice.h"
#include "backoffice/copy_folder.h"
#include "backoffice/copy_rewriter.h"
#include "backoffice/copy_writer.h"
#include "store/feed_consumer.h"

namespace orderbase::backoffice {

// The thread that applies the change feed to the copy. The cursor is committed in the copy with the
// rows, and no other process writes there, so it needs no lease.
class Follower final : private FeedSink {
 public:
  // All three must outlive it, and the folder must be open.
  Follower(OrderSource& source, CopyFolder& folder, const Options& options);

  // These two are safe from any thread. A query that finds damage requests a rebuild.
  FeedStatus status() const { return feed_.status(); }
  void request_rebuild(std::string reason);

 private:
  using TimePoint = std::chrono::steady_clock::time_point;

  Result<> prepare(const std::stop_token& stop) override;
  Result<> write(ChangePage page, Timestamp asked_at, const std::stop_token& stop) override;
  void close(const std::stop_token& stop) override;
  bool is_busy() const override;
  Result<> on_idle(const std::stop_token& stop) override;
  Result<> on_cursor_expired(const Error& reason) override;
  void on_problem(const std::optional<std::string>& problem) override;

  // Turns the copy's exceptions into errors.
  template <typename Work>
  Result<> guarded(const Work& work);
  void open_writer();
  Result<> check_disk_space() const;
  void apply(ChangePage page, Timestamp asked_at, const std::stop_token& stop);
  void drop_old_orders(const std::stop_token& stop);
  void begin_rewrite_if_due();
  void advance_rewrite(const std::stop_token& stop);
  void end_rewrite();

  CopyFolder& folder_;
  const Options& options_;
  std::optional<CopyWriter> writer_;
  std::optional<TimePoint> commit_by_;  // set while pages have been applied but not committed
  std::optional<CopyRewriter> rewriter_;
  TimePoint rewrite_at_;  // when the running rewrite began, or else when the next may begin
  bool may_have_old_orders_ = true;

  std::mutex mutex_;
  std::optional<std::string> rebuild_reason_;

  FeedConsumer feed_;
  std::jthread thread_;
};

}  // namespace orderbase::backoffice
