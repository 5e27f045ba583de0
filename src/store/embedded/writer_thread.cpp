#include "store/embedded/writer_thread.h"

#include <chrono>

#include <pthread.h>

#include "base/log.h"
#include "kv/failures.h"
#include "kv/recovery.h"

namespace orderbase::embedded {
namespace {

// Under a second of work.
constexpr std::size_t kMaxUndecidedCommands = 100'000;
// A group ends once it has this much, so that its first batch is not kept waiting for long. It may
// grow further while the one before it is still being synced.
constexpr std::size_t kGroupBytes = std::size_t{32} << 10;
constexpr std::size_t kWaitingGroupBytes = std::size_t{512} << 10;
constexpr std::chrono::milliseconds kSnapshotTime(500);
constexpr std::size_t kLargeGroupBytes = std::size_t{4} << 20;

Error too_many_writes() {
  return {ErrorCode::kOverloaded, "too many writes are waiting; try again shortly"};
}

std::size_t commands_in(const std::vector<Answer>& answers) {
  std::size_t commands = 0;
  for (const Answer& answer : answers) commands += answer.result ? answer.result->size() : 0;
  return commands;
}

}  // namespace

WriterThread::WriterThread(kv::Database& db, Committer committer,
                           std::function<void(Position)> on_publish, CommitSizes& sizes)
    : db_(db), sizes_(sizes), committer_(std::move(committer)), sync_(db, std::move(on_publish)) {
  sync_.publish(committer_.moment());
  thread_ = std::thread([this] {
    pthread_setname_np(pthread_self(), "writer");
    for (Wakening reason{}; (reason = wait()) != Wakening::kStop;) {
      write_group();
      run_tasks();
      tend_tail(reason == Wakening::kIdle);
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

Result<> WriterThread::check_writable() const {
  TRY(db_.check_writable());
  const std::scoped_lock lock(mutex_);
  return failure_ ? Result<>(*failure_) : Result<>();
}

Result<> WriterThread::check_backlog() const {
  if (undecided_commands_ < kMaxUndecidedCommands) return {};
  return too_many_writes();
}

void WriterThread::write(PreparedBatch prepared, OrderWriter::Done done) {
  // With room to spare, so that a batch which was let in is not parsed in vain.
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

WriterThread::Wakening WriterThread::wait() {
  constexpr std::chrono::seconds kIdleTime(1);
  std::unique_lock lock(mutex_);
  const auto has_work = [this] { return !taken_.empty() || !requests_.empty() || !tasks_.empty(); };
  work_arrived_.wait_for(lock, kIdleTime, [&] { return has_work() || stopping_; });
  if (has_work()) return Wakening::kWork;
  return stopping_ ? Wakening::kStop : Wakening::kIdle;
}

void WriterThread::take_requests() {
  const std::scoped_lock lock(mutex_);
  taken_.swap(requests_);
}

bool WriterThread::group_has_room() const {
  const std::size_t bytes = committer_.group_bytes();
  return bytes < kGroupBytes || (bytes < kWaitingGroupBytes && sync_.is_busy());
}

void WriterThread::decide_requests(std::vector<Answer>& answers) {
  if (taken_.empty()) take_requests();
  if (taken_.empty()) return;
  if (const Result<> writable = check_writable(); !writable) {
    for (const Request& request : std::exchange(taken_, {})) {
      undecided_commands_ -= request.prepared.batch.commands.size();
      request.done(writable.error());
    }
  }
  while (!taken_.empty() && group_has_room()) {
    if (taken_.size() > 1) committer_.anticipate(taken_[1].prepared, 0);
    auto& [prepared, done] = taken_.front();
    undecided_commands_ -= prepared.batch.commands.size();
    answers.push_back({std::move(done), committer_.execute(std::move(prepared))});
    taken_.pop_front();
    if (taken_.empty() && sync_.is_busy()) take_requests();
  }
}

void WriterThread::write_group() {
  std::vector<Answer> answers;
  decide_requests(answers);
  if (answers.empty()) return;
  attempt([&] {
    sync_.wait();
    decide_requests(answers);  // those that came during the wait
    sizes_.note(commands_in(answers));
    const bool is_large = committer_.group_bytes() >= kLargeGroupBytes;
    sync_.start({committer_.seal(), committer_.moment(), std::exchange(answers, {})});
    if (!is_large) return;
    // There is no memory for a second one beside it.
    sync_.wait();
    committer_.release_committed();
  });
  // Any that are left were decided on top of a group that failed, and never written.
  for (const Answer& answer : answers) answer.done(failure_.value());
}

void WriterThread::run_tasks() {
  std::unique_lock lock(mutex_);
  std::vector<std::packaged_task<void()>> tasks = std::exchange(tasks_, {});
  lock.unlock();
  for (std::packaged_task<void()>& task : tasks) task();
}

// A task that throws may have stopped halfway, and only a new opening makes sure of what is in use.
void WriterThread::run_task(const Task& task) {
  attempt([&] {
    sync_.wait();
    task(committer_);
    sync_.publish(committer_.moment());
  });
  if (failure_) throw std::runtime_error(failure_->message);
}

void WriterThread::tend_tail(bool idle) {
  attempt([&] {
    Index& index = committer_.index();
    index.tables().collect_flush();
    if (const auto now = std::chrono::steady_clock::now(); now - snapshot_at_ >= kSnapshotTime) {
      index.tables().renew_snapshot();
      snapshot_at_ = now;
    }
    const bool due = index.is_due_for_flush(idle);
    if (due || idle) sync_.wait();
    if (due) index.start_flush();
    if (!idle) return;
    index.tables().release_spare_memory();
    // The last moment would keep a flushed tail in memory.
    sync_.publish(committer_.moment());
  });
}

void WriterThread::attempt(const std::function<void()>& step) try {
  if (!failure_) step();
} catch (const std::exception& cause) {
  Error failure = kv::error_from(cause);
  if (!db_.recovery().note(cause)) {
    failure.message = "the store takes no writes until it is restarted: " + failure.message;
    log_error(failure.message);
  }
  const std::scoped_lock lock(mutex_);
  failure_ = std::move(failure);
}

}  // namespace orderbase::embedded
