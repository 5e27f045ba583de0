#include "replication/simulation/faults.h"

#include <array>

namespace orderbase::replication::simulation {
namespace {

void crash(Cluster& cluster, int server, Duration length) {
  cluster.crash(server, length);
}

void wipe(Cluster& cluster, int server, Duration length) {
  cluster.wipe(server, length);
}

void stop_cleanly(Cluster& cluster, int server, Duration length) {
  cluster.stop(server, length);
}

void end_all(Cluster& cluster, int /*server*/, Duration length) {
  World& world = cluster.world();
  const Fault end = world.random.among(std::array<Fault, 3>{crash, wipe, stop_cleanly});
  for (int server = 0; server < kServers; ++server) {
    end(cluster, server, world.between(1ms, length));
    cluster.run_for(world.between(0ms, 300ms));
  }
}

void pause_process(Cluster& cluster, int server, Duration length) {
  if (cluster.process(server).is_running()) cluster.process(server).pause(length);
}

void cut_from_log(Cluster& cluster, int server, Duration length) {
  cluster.machine(server).cut_from_log_until = cluster.world().fault_for(length);
}

void cut_from_peers(Cluster& cluster, int server, Duration length) {
  World& world = cluster.world();
  for (int peer = 0; peer < kServers; ++peer) {
    if (peer == server || world.random.percent(30)) continue;
    cluster.machine(server).cut_from_peer_until.at(peer) = world.fault_for(length);
    cluster.machine(peer).cut_from_peer_until.at(server) = world.fault_for(length);
  }
}

void take_log_down(Cluster& cluster, int /*server*/, Duration length) {
  cluster.world().log_down_until = cluster.world().fault_for(length);
}

void make_log_flaky(Cluster& cluster, int /*server*/, Duration /*length*/) {
  World& world = cluster.world();
  world.flaky_percent = world.flaky_percent > 0 ? 0 : world.random.between(1, 5);
}

void fill_disk(Cluster& cluster, int server, Duration length) {
  cluster.machine(server).unhealthy_until = cluster.world().fault_for(length);
}

void fail_disk(Cluster& cluster, int server, Duration length) {
  reopen_copy(cluster.world(), cluster.machine(server), length / 10);
}

void jump_wall_clock(Cluster& cluster, int server, Duration /*length*/) {
  cluster.world().count("wall clock jumped");
  cluster.machine(server).wall_offset += cluster.world().between(-48h, 48h) / 1ms;
}

void drift_clocks(Cluster& cluster, int /*server*/, Duration /*length*/) {
  World& world = cluster.world();
  world.count("clocks drifted");
  for (int server = 0; server < kServers; ++server) {
    const int rate = world.random.among(std::array{950, 1050, world.random.between(950, 1050)});
    cluster.machine(server).clock.set_rate(world.now(), rate);
  }
}

// No lease is safe if the clock of a server that waits for its end can jump. A suspended machine,
// whose clock only seems to jump, is the same as a pause.
void jump_monotonic_clock(Cluster& cluster, int server, Duration length) {
  for (int other = 0; other < kServers; ++other) {
    const Process& process = cluster.process(other);
    if (other != server && process.is_running() && process.replica().is_leader()) return;
  }
  cluster.world().count("monotonic clock jumped");
  cluster.machine(server).clock.jump(length * cluster.world().random.between(1, 10));
}

void trap_thread(Cluster& cluster, int /*server*/, Duration length) {
  Prng& random = cluster.world().random;
  const auto call = static_cast<Call>(random.between(0, static_cast<int>(Call::kWake)));
  const bool is_after = call != Call::kWake && random.percent(50);
  const Mishap mishap = random.among(std::array{Mishap::kPause, Mishap::kStall, Mishap::kCrash});
  cluster.world().traps.push_back({call, is_after ? When::kAfter : When::kBefore, mishap, length});
}

void trap_request(Cluster& cluster, int /*server*/, Duration length) {
  Prng& random = cluster.world().random;
  const auto call = static_cast<Call>(random.between(0, static_cast<int>(Call::kOther)));
  const Mishap mishap =
      random.among(std::array{Mishap::kLostRequest, Mishap::kLostReply, Mishap::kLateRequest});
  cluster.world().traps.push_back({call, When::kInFlight, mishap, length});
}

// The leader comes back and renews its lease while its successors' fences are on their way.
void delay_fences(Cluster& cluster, int server, Duration /*length*/) {
  World& world = cluster.world();
  pause_process(cluster, server, world.between(2500ms, 3s));
  for (int i = 1; i < kServers; ++i) {
    world.traps.push_back(
        {Call::kAppendFence, When::kBefore, Mishap::kStall, world.between(500ms, 2s)});
  }
}

// Long enough for the others to go on, and to trim and delete the position.
void pause_before_append(Cluster& cluster, int /*server*/, Duration /*length*/) {
  World& world = cluster.world();
  const Call call = world.random.among(std::array{Call::kAppend, Call::kAppendFence});
  world.traps.push_back({call, When::kBefore, Mishap::kPause, world.between(6s, 12s)});
}

constexpr auto kFaults = std::to_array<Fault>({crash,
                                               wipe,
                                               stop_cleanly,
                                               end_all,
                                               pause_process,
                                               cut_from_log,
                                               cut_from_peers,
                                               take_log_down,
                                               make_log_flaky,
                                               fill_disk,
                                               fail_disk,
                                               jump_wall_clock,
                                               drift_clocks,
                                               jump_monotonic_clock,
                                               trap_thread,
                                               trap_thread,
                                               trap_thread,
                                               trap_request,
                                               trap_request,
                                               delay_fences,
                                               pause_before_append});

}  // namespace

std::span<const Fault> all_faults() {
  return kFaults;
}

}  // namespace orderbase::replication::simulation
