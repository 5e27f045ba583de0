#include "replication/simulation/random_run.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include "base/expectations.h"
#include "replication/simulation/cluster.h"
#include "replication/simulation/faults.h"

namespace orderbase::replication::simulation {
namespace {

constexpr Duration kTimeOfFaults = 20s;
// Three leases to wait for members after a failure of the log, and one to wait for a claim.
constexpr Duration kRecoveryBound = 9s;

Settings settings_for(std::uint64_t seed, Losses losses, Bug bug) {
  Prng random(~seed);
  Settings settings{.bug = bug, .latency = random.among(std::array{1ms, 1ms, 5ms, 30ms})};
  if (losses != Losses::kInCalm && random.percent(30)) settings.recent_bytes = 10 * sizeof(Entry);
  return settings;
}

bool any_server(const std::function<bool(int)>& condition) {
  for (int server = 0; server < kServers; ++server) {
    if (condition(server)) return true;
  }
  return false;
}

class RandomRun {
 public:
  RandomRun(std::uint64_t seed, Losses losses, Bug bug)
      : cluster_(seed, settings_for(seed, losses, bug)), losses_(losses) {
    // A run that lacks some kinds of fault goes deeper into the others.
    while (faults_.empty()) {
      for (const Fault fault : all_faults()) {
        if (random_.percent(60)) faults_.push_back(fault);
      }
    }
  }

  Outcome run() {
    change_load();
    while (world_.now() < kTimeOfFaults) {
      cluster_.run_for(world_.between(0s, 2500ms));
      if (random_.percent(20)) change_load();
      if (random_.percent(backup_percent_)) cluster_.back_up(random_.between(0, kServers - 1));
      if (losses_ != Losses::kNever && random_.percent(25)) prepare_or_cause_loss();
      inject_fault();
    }
    check_recovery();
    checker_.check_no_write_is_lost();
    world_.counts["write acknowledged"] = checker_.acknowledged();
    return {checker_.violations(), world_.counts, world_.digest};
  }

 private:
  // Without writes, nothing takes the position that a late fence is meant for.
  void change_load() { cluster_.set_load(random_.among(std::array{0, 5, 30, 80}), 30); }

  void inject_fault() {
    const std::optional<int> leader = cluster_.lease_holder();
    const int server = leader && random_.percent(50) ? *leader : random_.between(0, kServers - 1);
    const Duration length = random_.among(std::array{
        world_.between(10ms, 500ms), world_.between(1500ms, 3s), world_.between(3s, 8s)});
    random_.among(faults_)(cluster_, server, length);
  }

  void prepare_or_cause_loss() {
    if (!earlier_) {
      earlier_ = world_.log.contents();
      earlier_end_ = checker_.log_end();
      if (random_.percent(50)) return;
      cluster_.run_for(world_.between(0s, 1s));
    }
    if (losses_ == Losses::kAmidFaults) {
      lose_writes();
    } else {
      lose_writes_in_calm();
    }
    earlier_.reset();
  }

  void lose_writes_in_calm() {
    check_recovery();
    if (any_server([this](int i) { return cluster_.process(i).remembers(earlier_end_ + 1); })) {
      cluster_.set_load(80, 80);
      cluster_.run_for(world_.between(0s, 300ms));
      lose_writes();
      cluster_.run_for(500ms);
      check_recovery();
    }
    change_load();
  }

  // A driver may hide a failover, so that no call fails.
  void lose_writes() {
    if (random_.percent(50)) world_.log_down_until = world_.fault_for(world_.between(1ms, 3s));
    cluster_.roll_back_log(*earlier_, losses_ == Losses::kInCalm);
  }

  void await_end_of_faults() {
    world_.traps.clear();
    world_.flaky_percent = 0;
    while (world_.now() < world_.faults_end) cluster_.run_for(world_.faults_end - world_.now());
  }

  void check_recovery() {
    await_end_of_faults();
    cluster_.set_load(100, 30);
    const bool has_resumed = cluster_.await_write(kRecoveryBound);
    if (has_resumed) {
      check_reads();
    } else if (cluster_.run_until([this] { return must_refuse(); }, 1s)) {
      world_.count("election refused");
    } else {
      checker_.report(kNoProgress, "writes did not resume");
    }
    cluster_.set_load(0, 0);
    const auto are_settled = [this] {
      return !any_server([this](int i) { return !is_settled(i); });
    };
    if (!cluster_.run_until(are_settled, kRecoveryBound))
      checker_.report(kNoProgress, "the copies did not become equal");
  }

  void check_reads() {
    cluster_.set_load(30, 100);
    for (int server = 0; server < kServers; ++server) {
      const std::uint64_t& served = cluster_.machine(server).reads_served;
      const auto is_done = [&, before = served] {
        return served > before || is_excused(server) || must_refuse();
      };
      if (!cluster_.run_until(is_done, kRecoveryBound))
        checker_.report(kNoProgress, fmt::format("server {} serves no read", server));
    }
  }

  // After a loss, nobody may lead while a member has announced more than the log has.
  bool must_refuse() {
    if (!checker_.excuses_losses()) return false;
    const LogState log = must(world_.log.inspect());
    const auto is_ahead = [&log](const Member& one) { return one.position > log.last.position; };
    return std::ranges::any_of(log.members, is_ahead) ||
           !any_server([this](int server) { return cluster_.is_serving(server); });
  }

  bool is_settled(int server) { return cluster_.is_complete(server) || is_excused(server); }

  // After a loss a server may refuse to serve, unless it could put back the log's next entry.
  bool is_excused(int server) {
    if (!checker_.excuses_losses() || cluster_.is_serving(server)) return false;
    const Process& process = cluster_.process(server);
    return process.replica().status().standing != Standing::kAhead ||
           !process.remembers(checker_.log_end() + 1);
  }

  Cluster cluster_;
  World& world_ = cluster_.world();
  Prng& random_ = world_.random;
  Checker& checker_ = world_.checker;
  const Losses losses_;
  const int backup_percent_ = random_.among(std::array{0, 20, 80});
  std::vector<Fault> faults_;
  std::optional<MemoryLog::Contents> earlier_;
  std::uint64_t earlier_end_ = 0;
};

}  // namespace

Outcome run_with_faults(std::uint64_t seed, Losses losses, Bug bug) {
  return RandomRun(seed, losses, bug).run();
}

}  // namespace orderbase::replication::simulation
