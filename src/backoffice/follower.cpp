#include "backoffice/follower.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>
#include <pthread.h>

#include "base/log.h"
#include "base/threads.h"

namespace orderbase::backoffice {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using std::chrono::steady_clock;

// A commit rewrites many pages of the file. So the follower pauses after each to let changes
// accumulate, and applies a backlog in long transactions.
constexpr milliseconds kPauseAfterCommit(50);
constexpr milliseconds kLongestTransaction(1000);
// However many erasures come, rewriting takes a fifth of the time at most.
constexpr int kRewritePauseFactor = 4;
constexpr seconds kMinRewritePause(1);
constexpr seconds kPauseWithoutSpace(60);

}  // namespace

Follower::Follower(OrderSource& source, CopyFolder& folder, const Options& options)
    : folder_(folder),
      options_(options),
      feed_(source, *this, /*lease=*/nullptr, options.clock),
      thread_([this](const std::stop_token& stop) {
        pthread_setname_np(pthread_self(), "follower");
        run_at_low_priority();
        feed_.run(stop);
      }) {}

void Follower::request_rebuild(std::string reason) {
  const std::scoped_lock lock(mutex_);
  rebuild_reason_ = std::move(reason);
}

template <typename Work>
Result<> Follower::guarded(const Work& work) try {
  return work();
} catch (const std::exception& failure) {
  if (is_damage(failure)) request_rebuild(failure.what());
  return Error{ErrorCode::kUnavailable, folder_.file().string() + ": " + failure.what()};
}

Result<> Follower::prepare(const std::stop_token& stop) {
  if (commit_by_) return {};  // all of this must run between transactions
  return guarded([&]() -> Result<> {
    open_writer();
    drop_old_orders(stop);
    TRY(check_disk_space());
    if (rewriter_) advance_rewrite(stop);
    return {};
  });
}

Result<> Follower::write(ChangePage page, Timestamp asked_at, const std::stop_token& stop) {
  return guarded([&]() -> Result<> {
    // An empty page can move the cursor too, and the old cursor might expire.
    if (commit_by_ || !page.is_empty() || page.next_cursor != writer_->state().cursor) {
      apply(std::move(page), asked_at, stop);
    } else {
      writer_->forget_erased();
      begin_rewrite_if_due();
    }
    return {};
  });
}

// Uncommitted pages are rolled back, and open_writer() returns to the committed cursor.
void Follower::close(const std::stop_token& /*stop*/) {
  end_rewrite();
  writer_.reset();
  commit_by_.reset();
}

bool Follower::is_busy() const {
  return commit_by_ || may_have_old_orders_ || rewriter_;
}

Result<> Follower::on_idle(const std::stop_token& stop) {
  if (commit_by_ || !writer_->has_unrolled()) return {};
  return guarded([&]() -> Result<> {
    writer_->roll_up();
    writer_->commit(feed_.position().complete_at, stop);
    return {};
  });
}

// Returns an error, so that the writer is closed and the next prepare() rebuilds the copy.
Result<> Follower::on_cursor_expired(const Error& reason) {
  request_rebuild(reason.message);
  return reason;
}

void Follower::on_problem(const std::optional<std::string>& problem) {
  if (problem) log_warning("the back office has stopped following the orders: " + *problem);
  if (!problem) log_info("the back office follows the orders again");
}

void Follower::open_writer() {
  if (!exists(folder_.file())) request_rebuild("its file is gone");
  std::unique_lock lock(mutex_);
  const std::optional<std::string> reason = rebuild_reason_;
  lock.unlock();
  if (reason) {
    end_rewrite();
    writer_.reset();
    feed_.seek({});
    folder_.start_again();
    log_warning("the back office's copy starts again: " + *reason);
    lock.lock();
    rebuild_reason_.reset();
    lock.unlock();
  }
  if (writer_) return;
  writer_.emplace(folder_.file(), options_);
  feed_.seek({writer_->state().cursor, feed_.position().complete_at});
}

Result<> Follower::check_disk_space() const {
  if (std::filesystem::space(options_.folder).available >= options_.spare_disk_bytes) return {};
  return Error{ErrorCode::kDiskFull,
               fmt::format("the disk of {} has less than {} MiB free", options_.folder.string(),
                           options_.spare_disk_bytes >> 20)};
}

void Follower::apply(ChangePage page, Timestamp asked_at, const std::stop_token& stop) {
  if (!commit_by_) commit_by_ = steady_clock::now() + kLongestTransaction;
  const bool caught_up = page.caught_up;
  if (rewriter_) rewriter_->apply(page);
  writer_->apply(std::move(page));
  if (!caught_up && !stop.stop_requested() && steady_clock::now() < *commit_by_) return;

  const Timestamp known = std::max(writer_->state().current_at, feed_.position().complete_at);
  writer_->commit(caught_up ? asked_at : known, stop);
  commit_by_.reset();
  if (!caught_up) return;
  begin_rewrite_if_due();
  pause_for(kPauseAfterCommit, stop);
}

// It is called only when the copy has caught up, because following the feed matters more.
void Follower::begin_rewrite_if_due() {
  if (rewriter_ || !writer_->state().has_erased || steady_clock::now() < rewrite_at_) return;
  const std::uintmax_t needed =
      std::filesystem::file_size(folder_.file()) + options_.spare_disk_bytes;
  if (std::filesystem::space(options_.folder).available < needed) {
    log_warning(
        fmt::format("erased details stay in the back office's files until the disk of {} "
                    "has {} MiB free, or that folder is deleted",
                    options_.folder.string(), needed >> 20));
    rewrite_at_ = steady_clock::now() + kPauseWithoutSpace;
    return;
  }
  rewrite_at_ = steady_clock::now();
  rewriter_.emplace(folder_, options_, writer_->state());
}

void Follower::advance_rewrite(const std::stop_token& stop) {
  if (!rewriter_->advance(*writer_, stop)) return;
  writer_.reset();
  folder_.replace_by_next();
  end_rewrite();
  open_writer();
  may_have_old_orders_ = true;  // the window may have moved meanwhile
  if (!writer_->state().has_erased)
    log_info("the back office's files no longer hold erased details");
}

void Follower::end_rewrite() {
  if (!rewriter_) return;
  rewriter_.reset();
  const steady_clock::time_point now = steady_clock::now();
  rewrite_at_ = now + kMinRewritePause + (now - rewrite_at_) * kRewritePauseFactor;
}

void Follower::drop_old_orders(const std::stop_token& stop) {
  const Timestamp start = folder_.window_start();
  if (!may_have_old_orders_ && start <= writer_->state().kept_from) return;
  may_have_old_orders_ = writer_->drop_before(start);
  writer_->commit(writer_->state().current_at, stop);
}

}  // namespace orderbase::backoffice
