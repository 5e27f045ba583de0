#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "base/result.h"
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
  std::uint64_t count() const { return count_; }

  // add() attaches the listener, and remove() detaches it. Both wait for a recovery in progress.
  Result<> add(RecoveryListener& listener);
  void remove(RecoveryListener& listener);

 private:
  void run(const std::stop_token& stop);
  void attempt();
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
