#include "store/embedded/write/writer_thread.h"

#include <chrono>

#include <pthread.h>

#include "base/log.h"
#include "kv/commit_log.h"
#include "kv/failures.h"
#include "kv/recovery.h"

namespace orderbase::embedded {
namespace {

// This many commands are under a second of work.
constexpr std::size_t kMaxUndecidedCommands = 100'000;
// A group closes at the first size, so that its first batch does not wait long. It may grow to the
// second while the previous group is still being synced.
constexpr std::size_t kGroupBytes = std::size_t{32} << 10;
constexpr std::size_t kWaitingGroupBytes = std::size_t{512} << 10;
constexpr std::chrono::milliseconds kRenewInterval(500);
constexpr std::size_t kLargeGroupBytes = std::size_t{4} << 20;

Error too_many_writes() {
  return {ErrorCode::kOverloaded, "too many writes are waiting; try again shortly"};
}

std::size_t commands_in(const std::vector<PendingReply>& replies) {
  std::size_t commands = 0;
  for (const PendingReply& reply : replies) commands += reply.result ? reply.result->size() : 0;
  return commands;
}

}  // namespace

WriterThread::WriterThread(kv::Database& db, Executor executor,
                           std::function<void(Position)> on_publish, CommitSizes& sizes)
    : db_(db),
      sizes_(sizes),
      executor_(std::move(executor)),
      sync_(db.commit_log(), std::move(on_publish)) {
  sync_.publish(executor_.snapshot());
  thread_ = std::thread([this] {
    pthread_setname_np(pthread_self(), "writer");
    for (WakeReason reason{}; (reason = wait()) != WakeReason::kStop;) {
      write_group();
      run_tasks();
      maintain_memtable(reason == WakeReason::kIdle);
    }
  });
}

WriterThread::~WriterThread() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  work_arrived_.notify_one();
  thread_.join();
}

Result<> WriterThread::check_healthy() const {
  TRY(db_.check_writable());
  return check_no_failure();
}

Result<> WriterThread::check_writable() const {
  TRY(db_.check_committable());
  return check_no_failure();
}

Result<> WriterThread::check_no_failure() const {
  const std::scoped_lock lock(mutex_);
  return failure_ ? Result<>(*failure_) : Result<>();
}

Result<> WriterThread::check_backlog() const {
  if (undecided_commands_ < kMaxUndecidedCommands) return {};
  return too_many_writes();
}

void WriterThread::write(PreparedBatch prepared, OrderWriter::Done done) {
  // This is twice the limit of check_backlog(), so that a batch which passed that check is seldom
  // refused after it has been parsed.
  if (undecided_commands_ >= 2 * kMaxUndecidedCommands) return done(too_many_writes());
  undecided_commands_ += prepared.batch.commands.size();
  std::unique_lock lock(mutex_);
  requests_.push_back({std::move(prepared), std::move(done)});
  lock.unlock();
  work_arrived_.notify_one();
}

void WriterThread::run(const Task& task) {
  std::unique_lock lock(mutex_);
  std::future<void> finished = tasks_.emplace_back([&] { run_task(task); }).get_future();
  lock.unlock();
  work_arrived_.notify_one();
  finished.get();
}

WriterThread::WakeReason WriterThread::wait() {
  constexpr std::chrono::seconds kIdleTime(1);
  std::unique_lock lock(mutex_);
  const auto has_work = [this] { return !taken_.empty() || !requests_.empty() || !tasks_.empty(); };
  work_arrived_.wait_for(lock, kIdleTime, [&] { return has_work() || stopping_; });
  if (has_work()) return WakeReason::kWork;
  return stopping_ ? WakeReason::kStop : WakeReason::kIdle;
}

void WriterThread::take_requests() {
  const std::scoped_lock lock(mutex_);
  taken_.swap(requests_);
}

bool WriterThread::group_has_room() const {
  const std::size_t bytes = executor_.group_bytes();
  return bytes < kGroupBytes || (bytes < kWaitingGroupBytes && sync_.is_busy());
}

void WriterThread::decide_requests(std::vector<PendingReply>& replies) {
  if (taken_.empty()) take_requests();
  if (taken_.empty()) return;
  if (const Result<> writable = check_writable(); !writable) {
    for (const Request& request : std::exchange(taken_, {})) {
      undecided_commands_ -= request.prepared.batch.commands.size();
      request.done(writable.error());
    }
  }
  while (!taken_.empty() && group_has_room()) {
    if (taken_.size() > 1) executor_.prefetch(taken_[1].prepared, 0);
    auto& [prepared, done] = taken_.front();
    undecided_commands_ -= prepared.batch.commands.size();
    replies.push_back({std::move(done), executor_.execute(std::move(prepared))});
    taken_.pop_front();
    if (taken_.empty() && sync_.is_busy()) take_requests();
  }
}

void WriterThread::write_group() {
  std::vector<PendingReply> replies;
  decide_requests(replies);
  if (replies.empty()) return;
  attempt([&] {
    sync_.wait();
    decide_requests(replies);  // adds the requests that arrived during the wait
    sizes_.note(commands_in(replies));
    const bool is_large = executor_.group_bytes() >= kLargeGroupBytes;
    sync_.start({executor_.seal(), executor_.snapshot(), std::exchange(replies, {})});
    if (!is_large) return;
    // There is not enough memory for two large groups at once.
    sync_.wait();
    executor_.release_committed();
  });
  // Any replies left were decided on top of a group that failed, and were never written.
  for (const PendingReply& reply : replies) reply.done(failure_.value());
}

void WriterThread::run_tasks() {
  std::unique_lock lock(mutex_);
  std::vector<std::packaged_task<void()>> tasks = std::exchange(tasks_, {});
  lock.unlock();
  for (std::packaged_task<void()>& task : tasks) task();
}

// A task that throws fails the writer. It may have stopped halfway, and only reopening shows which
// index is live.
void WriterThread::run_task(const Task& task) {
  attempt([&] {
    sync_.wait();
    task(executor_);
    sync_.publish(executor_.snapshot());
  });
  if (failure_) throw std::runtime_error(failure_->message);
}

void WriterThread::maintain_memtable(bool idle) {
  attempt([&] {
    Index& index = executor_.index();
    index.tables().collect_flush();
    if (const auto now = std::chrono::steady_clock::now(); now - renewed_at_ >= kRenewInterval) {
      index.tables().renew_snapshot();
      renewed_at_ = now;
    }
    const bool due = index.is_due_for_flush(idle);
    if (due || idle) sync_.wait();
    if (due) index.start_flush();
    if (!idle) return;
    index.tables().release_spare_memory();
    // The previous snapshot would keep a flushed memtable in memory.
    sync_.publish(executor_.snapshot());
  });
}

void WriterThread::attempt(const std::function<void()>& step) try {
  if (!failure_) step();
} catch (const std::exception& cause) {
  Error failure = kv::error_from(cause);
  if (!db_.recovery().report_failure(cause)) {
    failure.message = "the store takes no writes until it is restarted: " + failure.message;
    log_error(failure.message);
    if (db_.is_replica()) db_.recovery().report_damage(cause.what());  // so that another leads
  }
  const std::scoped_lock lock(mutex_);
  failure_ = std::move(failure);
}

}  // namespace orderbase::embedded
