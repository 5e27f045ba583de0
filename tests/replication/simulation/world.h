#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "replication/memory_log.h"
#include "replication/replica.h"
#include "replication/simulation/checker.h"
#include "replication/simulation/history.h"
#include "replication/simulation/scheduler.h"
#include "store/harness/prng.h"

// A deterministic simulation of three servers, each with a real Replica, on a MemoryLog. A seed
// decides every delay and every fault.
namespace orderbase::replication::simulation {

using namespace std::chrono_literals;

inline constexpr int kServers = 3;

// Planted around the Replica, to show that the checker notices.
enum class Bug : std::uint8_t {
  kNone,
  kNoFencing,
  kNoFencingOnceDeleted,
  kAcknowledgeBeforeAppend,
  kResendUnknownWrite,
  kReadWithoutBarrier,
  kReadWithoutLease,
  kSuccessorDoesNotWait,
};

struct Settings {
  Bug bug = Bug::kNone;
  Timing timing{.forget = 4s};  // soon enough to happen within a run
  std::size_t recent_bytes = ReplicaOptions().recent_bytes;
  Duration latency = 1ms;  // at most, each way
};

// The points at which a server's thread lets others run, and at which a fault can strike.
enum class Call : std::uint8_t {
  kAppend,
  kAppendFence,
  kRead,
  kAnnounce,
  kForget,
  kOther,  // of the log's
  kApply,
  kApplyFence,
  kAskCopy,
  kWake,
};
enum class When : std::uint8_t { kBefore, kInFlight, kAfter };
using Step = std::function<void(Call, When)>;

// The last three happen to a call of the log, in flight.
enum class Mishap : std::uint8_t { kPause, kStall, kCrash, kLostRequest, kLostReply, kLateRequest };

// A mishap for the next server that reaches the point. A stall holds up only that thread.
struct Trap {
  Call call;
  When when;
  Mishap mishap;
  Duration length;
};

class DriftingClock {
 public:
  Duration at(Duration real) const { return base_ + (real - since_) * per_mille_ / 1000; }
  void jump(Duration forward) { base_ += forward; }
  void set_rate(Duration real, int per_mille) {
    base_ = at(real);
    since_ = real;
    per_mille_ = per_mille;
  }

 private:
  Duration base_{};
  Duration since_{};
  int per_mille_ = 1000;
};

// What outlasts a server's process. Each fault lasts until the time that is given.
struct Machine {
  int index = 0;
  History disk;
  std::uint64_t synced = 0;
  std::uint64_t reopenings = 0;
  bool must_join = false;
  DriftingClock clock;
  Timestamp wall_offset = 0;
  std::uint64_t reads_served = 0;

  Duration down_until{};
  Duration paused_until{};
  Duration reopening_until{};
  Duration unhealthy_until{};
  Duration cut_from_log_until{};
  std::array<Duration, kServers> cut_from_peer_until{};
};

// How often each kind of fault had an effect, and each rare event happened.
using Counts = std::map<std::string_view, std::uint64_t>;

// What all parts of one run share.
struct World {
  World(std::uint64_t seed, const Settings& chosen) : settings(chosen), random(seed) {}

  Duration now() const { return scheduler.now(); }
  void count(std::string_view event) { ++counts[event]; }

  Duration between(Duration low, Duration high) {
    return low + Duration(random.next() % ((high - low).count() + 1));
  }

  // Returns the end of a fault that begins now.
  Duration fault_for(Duration length) {
    faults_end = std::max(faults_end, now() + length);
    return now() + length;
  }

  std::optional<Trap> spring(Call call, When when) {
    const auto found = std::ranges::find_if(
        traps, [=](const Trap& trap) { return trap.call == call && trap.when == when; });
    if (found == traps.end()) return std::nullopt;
    const Trap trap = *found;
    traps.erase(found);
    return trap;
  }

  const Settings settings;
  Prng random;
  Scheduler scheduler;
  Checker checker{scheduler};
  MemoryLog log;
  Counts counts;
  std::vector<Write> resent;  // only by Bug::kResendUnknownWrite
  std::uint64_t digest = 0;   // of every step and its time

  std::vector<Trap> traps;
  int flaky_percent = 0;  // of the log's calls
  Duration log_down_until{};
  Duration faults_end{};

  // Called at every step. The steps that it causes itself are skipped.
  std::function<void()> inspect;
  bool is_inspecting = false;
};

}  // namespace orderbase::replication::simulation
