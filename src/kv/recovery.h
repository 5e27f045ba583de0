#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "base/result.h"
#include "kv/commit_log.h"
#include "kv/database.h"

namespace orderbase::kv {

// Something that holds families or snapshots, and must release them while the database is reopened.
class RecoveryListener {
 public:
  virtual ~RecoveryListener() = default;

  virtual void detach() = 0;
  virtual Result<> attach() = 0;
  // Called instead of attach() if the database could not be reopened.
  virtual void recovery_failed(const Error& reason) = 0;
  // Another server's changes have been written to the database. It returns once readers see them,
  // and once any commit that was decided without them has failed.
  virtual Result<> catch_up(std::span<const Change> changes) = 0;
};

// After a failed write or sync, only reopening the database shows what the disk holds. This class's
// thread reopens it as soon as the disk works again. Until then writes are refused and reads go on.
// Safe from any thread.
class Recovery {
 public:
  // Both throw a Failure.
  struct Steps {
    std::function<void()> probe_disk;
    std::function<void()> reopen;
  };

  explicit Recovery(Steps steps);

  // Starts a recovery and returns true, unless reopening cannot help with this cause.
  bool report_failure(const std::exception& cause);
  // Throws the reported failure until the recovery has finished.
  void check() const;
  // Records that a flush or a compaction met a damaged file. RocksDB then takes no more writes, and
  // no recovery can change that.
  void report_damage(std::string_view what);
  void check_undamaged() const;
  // How often it has recovered from a failure of the disk.
  std::uint64_t count() const { return count_; }

  // add() attaches the listener, and remove() detaches it. Both wait for a recovery in progress.
  Result<> add(RecoveryListener& listener);
  void remove(RecoveryListener& listener);

  // Runs `work` while nothing is attached, detached or reopened, unless a failure was reported.
  Result<> while_open(const std::function<Result<>()>& work);
  // Passes the changes to every listener. Call it only from while_open().
  Result<> catch_up(std::span<const Change> changes);

 private:
  void run(const std::stop_token& stop);
  void attempt(bool is_for_disk);
  Result<> reopen();

  Steps steps_;
  std::atomic<std::uint64_t> count_ = 0;

  std::mutex listeners_mutex_;
  std::vector<RecoveryListener*> listeners_;

  mutable std::mutex mutex_;
  std::condition_variable_any failed_;
  std::optional<Failure> failure_;
  std::optional<Failure> damage_;

  std::jthread thread_;
};

}  // namespace orderbase::kv
