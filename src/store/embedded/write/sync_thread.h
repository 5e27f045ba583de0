#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "kv/commit_log.h"
#include "store/embedded/read/snapshot.h"
#include "store/store.h"

namespace orderbase::embedded {

// A decided batch whose caller is still waiting.
struct PendingReply {
  OrderWriter::Done done;
  BatchResult result;
};

// Batches that share one commit, and so one sync.
struct CommitGroup {
  std::unique_ptr<kv::WriteBatch> changes;        // null if they changed nothing
  std::shared_ptr<const StoreSnapshot> snapshot;  // the store after these batches
  std::vector<PendingReply> replies;
};

// Takes one group at a time through three steps: commit it, publish its snapshot, and reply. That
// order guarantees that nobody sees a write before it is durable, and that a reply is never ahead
// of the readers. Meanwhile the writer thread decides the next group.
class SyncThread {
 public:
  // `on_publish` is called with the end of the log each time a snapshot is published.
  SyncThread(kv::CommitLog& commit_log, std::function<void(Position)> on_publish);
  // Finishes the current group.
  ~SyncThread();

  // Any thread may call this. The other methods are for the writer thread.
  std::shared_ptr<const StoreSnapshot> latest() const;

  // Waits for the last group, and throws if its sync failed.
  void wait();
  bool is_busy() const;
  // These two require a wait() since the last start().
  void start(CommitGroup group);
  void publish(std::shared_ptr<const StoreSnapshot> snapshot);

 private:
  void run();
  std::exception_ptr finish(CommitGroup& group);

  kv::CommitLog& commit_log_;
  std::function<void(Position)> on_publish_;

  mutable std::mutex latest_mutex_;
  std::shared_ptr<const StoreSnapshot> latest_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<CommitGroup> group_;  // set until all its replies are sent
  std::exception_ptr failure_;
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace orderbase::embedded
