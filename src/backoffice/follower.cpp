#include "backoffice/follower.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>
#include <pthread.h>

#include "base/log.h"
#include "base/thread_pool.h"
#include "orders/limits.h"

namespace orderbase::backoffice {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using std::chrono::steady_clock;

// A commit rewrites many pages, so changes gather between two, and a backlog is taken in long ones.
constexpr milliseconds kGatheringTime(50);
constexpr milliseconds kLongestTransaction(1000);
constexpr seconds kIdleTime(1);
constexpr milliseconds kRetryTime(500);
// However many erasures come, rewriting takes a fifth of the time at most.
constexpr int kRestAfterRewrite = 4;
constexpr seconds kShortestRest(1);
constexpr seconds kRestWithoutRoom(60);

}  // namespace

Follower::Follower(OrderSource& source, CopyFolder& folder, const Options& options)
    : source_(source),
      folder_(folder),
      options_(options),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

std::optional<std::string> Follower::problem() const {
  const std::scoped_lock lock(mutex_);
  return problem_;
}

void Follower::distrust(std::string reason) {
  const std::scoped_lock lock(mutex_);
  distrusted_ = std::move(reason);
}

void Follower::run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "follower");
  run_at_low_priority();
  while (!stop.stop_requested()) {
    Result<> advanced;
    try {
      advanced = advance(stop);
    } catch (const std::exception& failure) {
      if (is_damage(failure)) distrust(failure.what());
      advanced = Error{ErrorCode::kUnavailable, folder_.file().string() + ": " + failure.what()};
    }
    if (advanced || stop.stop_requested()) continue;
    end_rewrite();
    writer_.reset();
    note(advanced.error().message);
    pause(kRetryTime, stop);
  }
  end_rewrite();
  writer_.reset();
}

Result<> Follower::advance(const std::stop_token& stop) {
  open_writer();
  keep_window(stop);
  TRY(check_room());
  if (rewriter_) advance_rewrite(stop);
  const Timestamp asked_at = options_.clock();
  ChangePage page = TRY(read(kMaxPageSize, {}, stop));
  note(std::nullopt);
  if (!page.is_empty()) return take_changes(std::move(page), asked_at, stop);
  current_at_ = asked_at;
  writer_->forget_erased();
  begin_rewrite();
  return may_have_old_orders_ || rewriter_ ? Result<>() : wait_for_changes(stop);
}

Result<> Follower::check_room() const {
  if (std::filesystem::space(options_.folder).available >= options_.spare_disk_bytes) return {};
  return Error{ErrorCode::kDiskFull,
               fmt::format("the disk of {} has less than {} MiB free", options_.folder.string(),
                           options_.spare_disk_bytes >> 20)};
}

Result<> Follower::take_changes(ChangePage page, Timestamp asked_at, const std::stop_token& stop) {
  const steady_clock::time_point deadline = steady_clock::now() + kLongestTransaction;
  while (!page.caught_up) {
    apply(std::move(page));
    if (stop.stop_requested() || steady_clock::now() >= deadline) {
      writer_->commit(std::max(writer_->state().current_at, current_at_.load()), stop);
      return {};
    }
    asked_at = options_.clock();
    page = TRY(read(kMaxPageSize, {}, stop));
  }
  apply(std::move(page));
  writer_->commit(asked_at, stop);
  begin_rewrite();
  pause(kGatheringTime, stop);
  return {};
}

Result<> Follower::wait_for_changes(const std::stop_token& stop) {
  const Timestamp began = current_at_ = options_.clock();
  is_waiting_ = true;
  const Result<ChangePage> page = read(1, kIdleTime, stop);
  // A thread that had no turn for long knows nothing of the time after its wait.
  if (page) current_at_ = std::min(options_.clock(), began + milliseconds(kIdleTime).count());
  is_waiting_ = false;
  if (!page) return page.error();
  if (page->orders.empty() && writer_->has_unrolled() && !stop.stop_requested()) {
    writer_->roll_up();
    writer_->commit(current_at_, stop);
  }
  return {};
}

void Follower::apply(ChangePage page) {
  if (rewriter_) rewriter_->apply(page);
  writer_->apply(std::move(page));
}

// If one is due. It is called only when the copy has caught up, which comes first.
void Follower::begin_rewrite() {
  if (rewriter_ || !writer_->state().has_erased || steady_clock::now() < rewrite_at_) return;
  const std::uintmax_t needed =
      std::filesystem::file_size(folder_.file()) + options_.spare_disk_bytes;
  if (std::filesystem::space(options_.folder).available < needed) {
    log_warning(
        fmt::format("erased details stay in the back office's files until the disk of {} "
                    "has {} MiB free, or that folder is deleted",
                    options_.folder.string(), needed >> 20));
    rewrite_at_ = steady_clock::now() + kRestWithoutRoom;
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
  rewrite_at_ = now + kShortestRest + (now - rewrite_at_) * kRestAfterRewrite;
}

void Follower::keep_window(const std::stop_token& stop) {
  const Timestamp start = folder_.window_start();
  if (!may_have_old_orders_ && start <= writer_->state().kept_from) return;
  may_have_old_orders_ = writer_->drop_before(start);
  writer_->commit(writer_->state().current_at, stop);
}

Result<ChangePage> Follower::read(std::size_t limit, seconds wait, const std::stop_token& stop) {
  Result<ChangePage> page = source_.await_changes(writer_->state().cursor, limit, wait, stop);
  if (!page && page.error().param == "cursor") distrust(page.error().message);
  return page;
}

void Follower::open_writer() {
  if (!exists(folder_.file())) distrust("its file is gone");
  std::unique_lock lock(mutex_);
  const std::optional<std::string> reason = distrusted_;
  lock.unlock();
  if (reason) {
    end_rewrite();
    writer_.reset();
    current_at_ = 0;
    folder_.start_again();
    log_warning("the back office's copy starts again: " + *reason);
    lock.lock();
    distrusted_.reset();
    lock.unlock();
  }
  if (!writer_) writer_.emplace(folder_.file(), options_);
}

void Follower::note(std::optional<std::string> problem) {
  const std::scoped_lock lock(mutex_);
  if (problem == problem_) return;
  if (problem) log_warning("the back office has stopped following the orders: " + *problem);
  if (!problem) log_info("the back office follows the orders again");
  problem_ = std::move(problem);
}

void Follower::pause(milliseconds time, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  never_.wait_for(lock, stop, time, [] { return false; });
}

}  // namespace orderbase::backoffice
