#include "replication/simulation/cluster.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/expectations.h"

namespace orderbase::replication::simulation {

Cluster::Cluster(std::uint64_t seed, const Settings& settings) : world_(seed, settings) {
  must(world_.log.create({.id = kLogId, .seed = seed}));
  world_.inspect = [this] { world_.checker.on_leases(count_leases()); };
  for (int server = 0; server < kServers; ++server) {
    machine(server).index = server;
    machine(server).clock.jump(world_.between(1s, 100h));
    start(server);
  }
  world_.scheduler.spawn([this] { supervise(); });
  world_.scheduler.spawn([this] { run_clients(); });
}

Cluster::~Cluster() {
  is_over_ = true;
  for (const std::shared_ptr<Process>& each : processes_) each->crash();
  world_.scheduler.run_to_end();
}

bool Cluster::run_until(const std::function<bool()>& condition, Duration limit) {
  for (const Duration deadline = world_.now() + limit; !condition(); run_for(10ms)) {
    if (world_.now() >= deadline) return false;
  }
  return true;
}

bool Cluster::await_write(Duration limit) {
  const std::size_t before = world_.checker.acknowledged();
  return run_until([&] { return world_.checker.acknowledged() > before; }, limit);
}

void Cluster::set_load(int write_percent, int read_percent) {
  write_percent_ = write_percent;
  read_percent_ = read_percent;
}

void Cluster::crash(int server, Duration downtime) {
  process(server).crash();
  machine(server).down_until = world_.fault_for(downtime);
}

void Cluster::stop(int server, Duration downtime) {
  process(server).stop();
  machine(server).down_until = world_.fault_for(downtime);
}

void Cluster::wipe(int server, Duration downtime) {
  crash(server, downtime);
  world_.count("disk wiped");
  machine(server).must_join = true;
}

void Cluster::back_up(int server) {
  if (!can_be_copied(server)) return;
  Machine& source = machine(server);
  source.synced = source.disk.size();
  if (source.disk.size() >= backup_.size()) backup_ = source.disk;
  process(server).trim(source.disk.last());
}

void Cluster::roll_back_log(const MemoryLog::Contents& earlier, bool must_be_mended) {
  const std::uint64_t last_kept = earlier.entries.empty() ? 0 : earlier.entries.rbegin()->first;
  if (last_kept < world_.checker.log_end())
    world_.count(must_be_mended ? "log lost entries in a calm" : "log lost entries amid faults");
  world_.log.roll_back(earlier);
  world_.checker.on_loss(last_kept, must_be_mended);
}

std::optional<int> Cluster::lease_holder() {
  for (int server = 0; server < kServers; ++server) {
    if (process(server).is_running() && process(server).replica().holds_lease()) return server;
  }
  return std::nullopt;
}

int Cluster::count_leases() {
  return static_cast<int>(std::ranges::count_if(processes_, [](const auto& each) {
    return each->is_running() && each->replica().holds_lease();
  }));
}

bool Cluster::is_serving(int server) {
  return process(server).is_listening() &&
         process(server).replica().status().standing == Standing::kAgrees;
}

bool Cluster::is_complete(int server) {
  return is_serving(server) && world_.checker.is_complete(machine(server).disk);
}

bool Cluster::are_all_complete() {
  return std::ranges::all_of(machines_, [this](const Machine& m) { return is_complete(m.index); });
}

void Cluster::supervise() {
  for (; !is_over_; world_.scheduler.sleep(100ms)) {
    for (int server = 0; server < kServers; ++server) {
      if (!process(server).is_running() && world_.now() >= machine(server).down_until)
        start(server);
    }
  }
}

void Cluster::start(int server) {
  if (std::exchange(machine(server).must_join, false)) join(machine(server));
  processes_.at(server) = std::make_shared<Process>(world_, machine(server));
  process(server).start();
}

// With no peer to copy and a trimmed log, an operator restores the backup.
void Cluster::join(Machine& joiner) {
  const auto peer = std::ranges::find_if(machines_, [&](const Machine& other) {
    return can_be_copied(other.index) && world_.now() >= joiner.cut_from_peer_until.at(other.index);
  });
  if (peer != machines_.end()) {
    world_.count("joined from a peer");
    joiner.disk = peer->disk;
  } else if (must(world_.log.inspect()).first == 1) {
    world_.count("joined from the log");
    joiner.disk = {};
  } else {
    world_.count("restored from the backup");
    joiner.disk = backup_;
  }
  joiner.synced = joiner.disk.size();
}

bool Cluster::can_be_copied(int server) {
  const Machine& source = machine(server);
  return is_serving(server) &&
         world_.now() >= std::max(source.paused_until, source.reopening_until);
}

// Each request has a thread of its own, so requests pile up at a server that is paused.
void Cluster::run_clients() {
  const auto send = [this](void (Cluster::*request)(Process&)) {
    Process& server = process(world_.random.between(0, kServers - 1));
    if (server.is_listening()) server.spawn([this, request, &server] { (this->*request)(server); });
  };
  for (; !is_over_; world_.scheduler.sleep(world_.between(1ms, 49ms))) {
    if (world_.random.percent(write_percent_)) send(&Cluster::write);
    if (world_.random.percent(read_percent_)) send(&Cluster::read);
  }
}

void Cluster::write(Process& server) {
  const Write number = ++last_write_;
  if (server.submit(number)) return;
  const std::shared_ptr<Process> leader = call_leader(server);
  if (leader && leader->submit(number)) world_.count("write forwarded");
}

// The store fails a read whose copy is opened again before it is done.
void Cluster::read(Process& server) {
  Machine& host = server.machine();
  const Checker::Moment began = world_.checker.moment();
  const std::uint64_t reopenings = host.reopenings;
  if (!may_read(server)) return;
  server.step();
  if (host.reopenings != reopenings || world_.now() < host.reopening_until) return;
  world_.checker.on_read(began, host.disk);
  ++host.reads_served;
}

bool Cluster::may_read(Process& server) {
  const Replica& replica = server.replica();
  const Bug bug = world_.settings.bug;
  if (replica.holds_lease() || (bug == Bug::kReadWithoutLease && replica.is_leader())) return true;
  const std::shared_ptr<Process> leader = call_leader(server);
  if (!leader) return false;
  if (bug == Bug::kReadWithoutBarrier) return true;
  const std::optional<EntryHead> barrier = leader->replica().read_barrier();
  if (!barrier) return false;
  for (Duration pause = 2ms; pause < 1s; pause *= 3) {
    world_.scheduler.sleep(pause);
    if (replica.has_reached(*barrier)) {
      world_.count("read behind a barrier");
      return true;
    }
    server.read_now();
  }
  return false;
}

// Returns the process that now listens where the caller takes the leader to be.
std::shared_ptr<Process> Cluster::call_leader(Process& caller) {
  const std::optional<Member> leader = caller.replica().status().leader;
  if (!leader || leader->url.empty()) return nullptr;
  const int server = std::stoi(leader->url);
  if (world_.now() < caller.machine().cut_from_peer_until.at(server)) {
    world_.count("cut from a peer");
    return nullptr;
  }
  world_.scheduler.sleep(world_.between(50us, world_.settings.latency));
  if (!process(server).is_listening()) return nullptr;
  std::shared_ptr<Process> callee = processes_.at(server);
  callee->step();
  return callee;
}

}  // namespace orderbase::replication::simulation
