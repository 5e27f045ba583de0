#include "store/embedded/writer_thread.h"

#include <pthread.h>

#include "base/log.h"
#include "store/embedded/failures.h"

namespace orderbase::embedded {
namespace {

constexpr std::size_t kMaxWaitingCommands = 200'000;
// A group ends once it has this much, so that its first batch is not kept waiting for long.
constexpr std::size_t kGroupBytes = std::size_t{256} << 10;

}  // namespace

WriterThread::WriterThread(Committer committer, std::function<void(Position)> on_publish)
    : committer_(std::move(committer)), on_publish_(std::move(on_publish)) {
  publish();
  thread_ = std::thread([this] {
    pthread_setname_np(pthread_self(), "writer");
    while (std::optional<Work> work = wait_for_work()) {
      while (!work->requests.empty()) commit_group(work->requests);
      for (std::packaged_task<void()>& task : work->tasks) task();
    }
  });
}

WriterThread::~WriterThread() {
  {
    const std::scoped_lock lock(waiting_mutex_);
    stopping_ = true;
  }
  work_arrived_.notify_one();
  thread_.join();
}

std::shared_ptr<const Moment> WriterThread::latest() const {
  const std::scoped_lock lock(latest_mutex_);
  return latest_;
}

void WriterThread::write(Batch batch, OrderWriter::Done done) {
  std::unique_lock lock(waiting_mutex_);
  if (waiting_commands_ >= kMaxWaitingCommands) {
    lock.unlock();
    return done(Error{ErrorCode::kOverloaded, "too many writes are waiting; try again shortly"});
  }
  waiting_commands_ += batch.commands.size();
  waiting_.requests.push_back({std::move(batch), std::move(done)});
  lock.unlock();
  work_arrived_.notify_one();
}

void WriterThread::run(const Task& task) {
  std::unique_lock lock(waiting_mutex_);
  std::future<void> finished = waiting_.tasks.emplace_back([&] { run_task(task); }).get_future();
  lock.unlock();
  work_arrived_.notify_one();
  finished.get();
}

std::optional<WriterThread::Work> WriterThread::wait_for_work() {
  std::unique_lock lock(waiting_mutex_);
  const auto has_work = [this] { return !waiting_.requests.empty() || !waiting_.tasks.empty(); };
  work_arrived_.wait(lock, [&] { return has_work() || stopping_; });
  if (!has_work()) return std::nullopt;
  waiting_commands_ = 0;
  return std::exchange(waiting_, {});
}

// Commits and answers some requests from the front.
void WriterThread::commit_group(std::deque<Request>& requests) {
  std::vector<BatchResult> results;
  for (Request& request : requests) {
    results.push_back(failure_ ? *failure_ : committer_.execute(std::move(request.batch)));
    if (!failure_ && committer_.uncommitted_bytes() >= kGroupBytes) break;
  }
  try {
    if (!failure_) {
      committer_.commit();
      publish();
    }
  } catch (const std::exception& cause) {
    fail(cause);
    // Also for the refusals, which may rest on a write of this group.
    std::ranges::fill(
        results,
        BatchResult(Error{ErrorCode::kOutcomeUnknown,
                          std::string("the write may or may not be stored: ") + cause.what()}));
  }
  for (BatchResult& result : results) {
    requests.front().done(std::move(result));
    requests.pop_front();
  }
  flush_if_due();
}

void WriterThread::run_task(const Task& task) {
  if (failure_) throw std::runtime_error(failure_->message);
  try {
    task(committer_);
  } catch (const std::exception& cause) {
    // It may have stopped halfway, and only a restart makes sure of what is in use.
    fail(cause);
    throw;
  }
  publish();
  flush_if_due();
}

void WriterThread::flush_if_due() try {
  if (!failure_) committer_.index().reach(committer_.log().end());
} catch (const std::exception& cause) {
  fail(cause);
}

void WriterThread::publish() {
  std::shared_ptr<const Moment> moment = committer_.moment();
  {
    const std::scoped_lock lock(latest_mutex_);
    latest_.swap(moment);
  }
  on_publish_(committer_.log().end());
}

void WriterThread::fail(const std::exception& cause) {
  failure_ = error_from(cause);
  failure_->message = "the store takes no writes until it is restarted: " + failure_->message;
  log_error(failure_->message);
}

}  // namespace orderbase::embedded
