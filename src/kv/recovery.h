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

// What holds a database's families or snapshots, and so must let go while it is opened again.
class Tenant {
 public:
  virtual ~Tenant() = default;

  virtual void move_out() = 0;
  virtual Result<> move_in() = 0;
  // In place of move_in(), when the database could not be opened.
  virtual void stay_out(const Error& reason) = 0;
};

// After a failed write or sync nobody knows what the disk holds, and only opening the database
// again finds out. This does so as soon as the disk works; until then reads go on from memory and
// the files. Safe from any thread.
class Recovery {
 public:
  // Both throw a Failure.
  struct Steps {
    std::function<void()> try_disk;
    std::function<void()> reopen;
  };

  explicit Recovery(Steps steps);

  // Returns whether it will recover from this.
  bool note(const std::exception& cause);
  // Throws what was noted, until it has recovered.
  void check() const;
  // For damage that RocksDB's own work has met, after which it takes no writes. Nothing mends that.
  void note_damage(std::string_view what);
  void check_undamaged() const;
  std::uint64_t count() const { return count_; }

  // Moves the tenant in. Both wait for a recovery that is under way.
  Result<> add(Tenant& tenant);
  void remove(Tenant& tenant);

 private:
  void run(const std::stop_token& stop);
  void attempt();
  Result<> reopen();

  Steps steps_;
  std::atomic<std::uint64_t> count_ = 0;

  std::mutex tenants_mutex_;
  std::vector<Tenant*> tenants_;

  mutable std::mutex mutex_;
  std::condition_variable_any failed_;
  std::optional<Failure> failure_;
  std::optional<Failure> damage_;

  std::jthread thread_;
};

}  // namespace orderbase::kv
