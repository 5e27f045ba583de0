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

// An import as the store knows it: what its workers share, and what operators see and steer.
namespace orderbase::importer {

struct Tally {
  using Sums = std::map<std::string, Decimal, std::less<>>;  // by symbol

  // Data rows. Those that are neither rejected nor skipped are in stored orders.
  std::uint64_t rows = 0;
  std::uint64_t rejected = 0;
  std::uint64_t skipped = 0;

  // Orders, the sums of their amounts, and what their files say that they have settled.
  std::uint64_t created = 0;
  std::uint64_t exists = 0;
  std::uint64_t updated = 0;
  Sums totals;
  Sums settled;  // has the same symbols, or none in a record of format 1

  Tally& operator+=(const Tally& other);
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

// The store's own view of the present, which every worker shares.
struct Moment {
  Timestamp now = 0;
  std::uint64_t incarnation = 0;
};

// A task that has been started and not finished.
struct Lease {
  std::uint64_t task = 0;
  std::uint64_t done = 0;   // candidates that are in the tally, and whose orders are durable
  std::uint64_t epoch = 0;  // new each time it is taken; only its holder moves `done`
  std::string worker;
  Timestamp expires = 0;
  // A store that was restored may lack what the holder was told it has.
  std::uint64_t incarnation = 0;

  bool is_live(const Moment& moment) const {
    return incarnation == moment.incarnation && expires > moment.now;
  }
};

enum class State : std::uint8_t { kRunning, kPaused, kCancelled, kDone };
inline constexpr std::array<std::string_view, 4> kStateNames{"running", "paused", "cancelled",
                                                             "done"};

struct Job {
  static constexpr std::size_t kMaxListedFiles = 10;

  std::string id;
  std::vector<std::string> files;  // the first few
  std::uint64_t file_count = 0;
  std::uint64_t total_rows = 0;
  std::uint64_t tasks = 0;

  State state = State::kRunning;
  Pace pace;
  Timestamp started_at = 0;
  Timestamp updated_at = 0;
  std::string error;  // why a worker last gave up

  std::uint64_t next_task = 0;  // those before it are leased or finished
  std::uint64_t last_epoch = 0;
  std::vector<Lease> leases;
  Tally tally;

  bool has_ended() const { return state == State::kCancelled || state == State::kDone; }
  std::uint64_t live_leases(const Moment& moment) const;
};

// What an operator can do. Each is harmless when repeated.
Result<> pause(Job& job);
Result<> resume(Job& job);
Result<> cancel(Job& job);
Result<> change_pace(Job& job, const PaceChange& change);

}  // namespace orderbase::importer
