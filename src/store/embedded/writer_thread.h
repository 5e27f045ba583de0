#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "store/embedded/committer.h"
#include "store/embedded/sync_thread.h"
#include "store/embedded/view.h"
#include "store/store.h"

namespace orderbase::embedded {

// The one thread that changes the store. It decides whatever batches are waiting, and hands them
// to the sync thread as a group. After a failure to write it refuses all changes, and readers keep
// the last moment that was durable. Safe from any thread.
class WriterThread {
 public:
  using Task = std::function<void(Committer&)>;

  // `on_publish` hears of each new end of the log.
  WriterThread(kv::Database& db, Committer committer, std::function<void(Position)> on_publish,
               CommitSizes& sizes);
  // Finishes the work that it has taken.
  ~WriterThread();

  std::shared_ptr<const Moment> latest() const { return sync_.latest(); }

  Result<> check_writable() const;
  Result<> check_backlog() const;
  void write(PreparedBatch prepared, OrderWriter::Done done);
  // Runs a task while all that was written is durable, and waits for it. Throws what it throws.
  void run(const Task& task);

 private:
  struct Request {
    PreparedBatch prepared;
    OrderWriter::Done done;
  };

  enum class Wakening : std::uint8_t { kWork, kIdle, kStop };

  Wakening wait();
  void take_requests();
  bool group_has_room() const;
  void decide_requests(std::vector<Answer>& answers);
  void write_group();
  void run_tasks();
  void run_task(const Task& task);
  void tend_tail(bool idle);
  // Does nothing after a failure. One in `step` is the store's failure from then on.
  void attempt(const std::function<void()>& step);

  kv::Database& db_;
  CommitSizes& sizes_;
  Committer committer_;
  SyncThread sync_;
  std::deque<Request> taken_;
  std::chrono::steady_clock::time_point snapshot_at_;

  mutable std::mutex mutex_;
  std::optional<Error> failure_;  // which the thread itself reads without the lock
  std::condition_variable work_arrived_;
  std::deque<Request> requests_;
  std::atomic<std::size_t> undecided_commands_ = 0;
  std::vector<std::packaged_task<void()>> tasks_;
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace orderbase::embedded
