#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/decimal.h"
#include "base/result.h"
#include "base/time.h"
#include "orders/limits.h"
#include "store/lease.h"

// This folder keeps import jobs in a store's Meta records: their progress, leases and rejects.
// Workers share a job through these records, and operators watch and control it.
//
// Any thread of any process may edit a job, because each edit is a compare-and-set. Progress is
// saved only after its orders are durable, so a crash loses only progress that is then made again.
namespace orderbase::importer {

struct ImportCounts {
  using Sums = std::map<std::string, Decimal, std::less<>>;  // by symbol

  // These count data rows. A row that is neither rejected nor skipped is in a stored order.
  std::uint64_t rows = 0;
  std::uint64_t rejected = 0;
  std::uint64_t skipped = 0;

  // These count orders, and sum their amounts and what the files say they have settled.
  std::uint64_t created = 0;
  std::uint64_t exists = 0;
  std::uint64_t updated = 0;
  Sums totals;
  Sums settled;  // has the same symbols, or none in a record of format 1

  ImportCounts& operator+=(const ImportCounts& other);
};

struct Pace {
  std::uint64_t batch = 1'000;  // orders in one write
  std::uint64_t writers = 16;   // writes at once, of all workers together
  std::uint64_t rate = 0;       // orders a second, of all workers together; 0 for no limit
};

struct PaceSetting {
  std::string_view name;
  std::uint64_t Pace::*value;
  std::uint64_t least;
  std::uint64_t most;
};

inline constexpr std::array<PaceSetting, 3> kPaceSettings{{
    {"batch", &Pace::batch, 1, kMaxBatchOrders},
    {"writers", &Pace::writers, 1, 256},
    {"rate", &Pace::rate, 0, 1'000'000'000},
}};

// New values, in the order of kPaceSettings.
using PaceChange = std::array<std::optional<std::uint64_t>, kPaceSettings.size()>;
void apply(const PaceChange& change, Pace& pace);

// The store's clock and incarnation, which all workers share.
struct StoreTime {
  Timestamp now = 0;
  std::uint64_t incarnation = 0;
};

// The lease on a task that has been started and not finished. Its holder is a worker's name.
struct TaskLease : Lease {
  std::uint64_t task = 0;
  std::uint64_t done = 0;  // row sets that are in the counts, and whose orders are durable
  // A fencing token, which is new each time the lease is taken. A report needs it to move `done`.
  std::uint64_t epoch = 0;
  // A restore ends the lease, since the store may have lost writes that it had acknowledged.
  std::uint64_t incarnation = 0;

  bool is_live(const StoreTime& store_time) const {
    return incarnation == store_time.incarnation && Lease::is_live(store_time.now);
  }
};

enum class JobState : std::uint8_t { kRunning, kPaused, kCancelled, kDone };
inline constexpr std::array<std::string_view, 4> kStateNames{"running", "paused", "cancelled",
                                                             "done"};

struct Job {
  static constexpr std::size_t kMaxListedFiles = 10;

  std::string id;
  std::vector<std::string> files;  // the first few
  std::uint64_t file_count = 0;
  std::uint64_t total_rows = 0;
  std::uint64_t tasks = 0;

  JobState state = JobState::kRunning;
  Pace pace;
  Timestamp started_at = 0;
  Timestamp updated_at = 0;
  std::string error;  // why a worker last gave up

  std::uint64_t next_task = 0;  // those before it are leased or finished
  std::uint64_t last_epoch = 0;
  std::vector<TaskLease> leases;
  ImportCounts counts;

  bool has_ended() const { return state == JobState::kCancelled || state == JobState::kDone; }
  std::uint64_t live_leases(const StoreTime& store_time) const;
};

// An operator's actions. Each is idempotent.
Result<> pause(Job& job);
Result<> resume(Job& job);
Result<> cancel(Job& job);
Result<> change_pace(Job& job, const PaceChange& change);

}  // namespace orderbase::importer
