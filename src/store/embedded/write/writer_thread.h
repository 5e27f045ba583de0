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

#include "store/embedded/read/snapshot.h"
#include "store/embedded/write/executor.h"
#include "store/embedded/write/sync_thread.h"
#include "store/store.h"

// This folder owns the path of a write, which is a pipeline over three threads:
//
// 1. The caller's thread does what it can in advance (PreparedBatch).
// 2. The writer thread decides batches and appends them to the log and the index (Executor).
// 3. The sync thread commits them as a group, publishes a snapshot, and replies (SyncThread).
//
// A crash can lose only batches that have had no reply, and never part of one.
namespace orderbase::embedded {

// The one thread that changes the store. It decides the batches that are waiting, and hands them to
// the sync thread as a group. After a failed write it refuses all changes, and readers keep the
// last durable snapshot. Its methods are safe from any thread.
class WriterThread {
 public:
  using Task = std::function<void(Executor&)>;

  // `on_publish` is called with the end of the log each time a snapshot is published.
  WriterThread(kv::Database& db, Executor executor, std::function<void(Position)> on_publish,
               CommitSizes& sizes);
  // Finishes all queued work.
  ~WriterThread();

  std::shared_ptr<const StoreSnapshot> latest() const { return sync_.latest(); }

  // The first also passes on a follower, which takes only other servers' writes.
  Result<> check_healthy() const;
  Result<> check_writable() const;
  Result<> check_backlog() const;
  void write(PreparedBatch prepared, OrderWriter::Done done);
  // Runs a task on the writer thread once all earlier groups are committed, and waits for it.
  // Throws if the task throws or the writer has failed.
  void run(const Task& task);

 private:
  struct Request {
    PreparedBatch prepared;
    OrderWriter::Done done;
  };

  enum class WakeReason : std::uint8_t { kWork, kIdle, kStop };

  Result<> check_no_failure() const;
  WakeReason wait();
  void take_requests();
  bool group_has_room() const;
  void decide_requests(std::vector<PendingReply>& replies);
  void write_group();
  void run_tasks();
  void run_task(const Task& task);
  void maintain_memtable(bool idle);
  // Runs `step` unless the writer has failed. If `step` throws, the writer fails from then on.
  void attempt(const std::function<void()>& step);

  kv::Database& db_;
  CommitSizes& sizes_;
  Executor executor_;
  SyncThread sync_;
  std::deque<Request> taken_;
  std::chrono::steady_clock::time_point renewed_at_;

  mutable std::mutex mutex_;
  std::optional<Error> failure_;  // the writer thread reads it without the lock
  std::condition_variable work_arrived_;
  std::deque<Request> requests_;
  std::atomic<std::size_t> undecided_commands_ = 0;
  std::vector<std::packaged_task<void()>> tasks_;
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace orderbase::embedded
