#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "kv/database.h"
#include "store/embedded/view.h"
#include "store/store.h"

namespace orderbase::embedded {

// A decided batch whose caller is still waiting.
struct Answer {
  OrderWriter::Done done;
  BatchResult result;
};

// Batches that share one sync.
struct Group {
  std::unique_ptr<kv::Batch> changes;    // null if they changed nothing
  std::shared_ptr<const Moment> moment;  // the store after them
  std::vector<Answer> answers;
};

// Takes one group at a time through the steps whose order is the store's promise: sync it, show it
// to readers, answer it. Meanwhile the writer is free to decide the next.
class SyncThread {
 public:
  // `on_publish` hears of each new end of the log.
  SyncThread(kv::Database& db, std::function<void(Position)> on_publish);
  // Finishes the group that it has.
  ~SyncThread();

  // Safe from any thread; the rest is for the writer's.
  std::shared_ptr<const Moment> latest() const;

  // Waits for the last group, and throws if its sync failed.
  void wait();
  bool is_busy() const;
  // Both need a wait() since the last group.
  void start(Group group);
  void publish(std::shared_ptr<const Moment> moment);

 private:
  void run();
  std::exception_ptr finish(Group& group);

  kv::Database& db_;
  std::function<void(Position)> on_publish_;

  mutable std::mutex latest_mutex_;
  std::shared_ptr<const Moment> latest_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Group> group_;  // until it has been answered
  std::exception_ptr failure_;
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace orderbase::embedded
