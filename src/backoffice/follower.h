#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "backoffice/backoffice.h"
#include "backoffice/copy_folder.h"
#include "backoffice/copy_rewriter.h"
#include "backoffice/copy_writer.h"
#include "store/store.h"

namespace orderbase::backoffice {

// The thread that keeps the copy up with the feed. It never gives up: what fails is tried again.
class Follower {
 public:
  // All three must outlive it, and the folder be open.
  Follower(OrderSource& source, CopyFolder& folder, const Options& options);

  // When it last found that the feed had nothing new; 0 if it has not yet.
  Timestamp current_at() const { return current_at_; }
  bool is_waiting() const { return is_waiting_; }
  std::optional<std::string> problem() const;

  // For a query that has met damage.
  void distrust(std::string reason);

 private:
  void run(const std::stop_token& stop);
  Result<> advance(const std::stop_token& stop);
  Result<> check_room() const;
  Result<> take_changes(ChangePage page, Timestamp asked_at, const std::stop_token& stop);
  Result<> wait_for_changes(const std::stop_token& stop);
  void apply(ChangePage page);
  void begin_rewrite();
  void advance_rewrite(const std::stop_token& stop);
  void end_rewrite();
  void keep_window(const std::stop_token& stop);
  Result<ChangePage> read(std::size_t limit, std::chrono::seconds wait,
                          const std::stop_token& stop);
  void open_writer();
  void note(std::optional<std::string> problem);
  void pause(std::chrono::milliseconds time, const std::stop_token& stop);

  OrderSource& source_;
  CopyFolder& folder_;
  const Options& options_;
  std::optional<CopyWriter> writer_;
  std::optional<CopyRewriter> rewriter_;
  // When the rewrite began, or with none under way, when the next may.
  std::chrono::steady_clock::time_point rewrite_at_;
  bool may_have_old_orders_ = true;
  std::atomic<bool> is_waiting_ = false;
  std::atomic<Timestamp> current_at_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable_any never_;
  std::optional<std::string> problem_;
  std::optional<std::string> distrusted_;  // why the copy must start again

  std::jthread thread_;
};

}  // namespace orderbase::backoffice
