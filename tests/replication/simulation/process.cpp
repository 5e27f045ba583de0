#include "replication/simulation/process.h"

#include <exception>
#include <string>
#include <utility>

#include "replication/trimming.h"

namespace orderbase::replication::simulation {

Process::Process(World& world, Machine& machine)
    : world_(world),
      machine_(machine),
      first_position_(machine.disk.size() + 1),
      log_(world, machine, stepper()),
      copy_(world, machine, stepper()),
      replica_(log_, copy_,
               {kLogId, world.settings.recent_bytes, world.settings.timing, environment()}) {}

Step Process::stepper() {
  return [this](Call call, When when) { step(call, when); };
}

Environment Process::environment() {
  return {.monotonic = [this] { return machine_.clock.at(world_.now()); },
          .wall = [this] { return Timestamp{world_.now() / 1ms + machine_.wall_offset}; },
          .random = [this] { return world_.random.next(); },
          .sleep =
              [this](Duration time) {
                world_.scheduler.sleep(time);
                step();
              }};
}

void Process::start() {
  spawn([this] { run_log(); });
  spawn([this] { run_heartbeats(); });
  spawn([this] { run_deletions(); });
}

void Process::spawn(std::function<void()> work) {
  world_.scheduler.spawn([self = shared_from_this(), work = std::move(work)] {
    try {
      self->step();
      work();
    } catch (const Ended&) {
    } catch (const std::exception& error) {
      self->world_.checker.report(kException, error.what());
    }
  });
}

void Process::step(Call call, When when) {
  if (!world_.scheduler.is_in_fiber() || world_.is_inspecting) return;
  await_turn();
  if (const std::optional<Trap> trap = world_.spring(call, when)) suffer(*trap);
  const bool is_preempted = world_.random.percent(1);
  world_.scheduler.sleep(world_.between(1us, is_preempted ? 10'000us : 20us));
  await_turn();
  world_.digest = world_.digest * 1'000'003 + world_.now().count() + machine_.index;
  world_.is_inspecting = true;
  world_.inspect();
  world_.is_inspecting = false;
}

void Process::await_turn() {
  while (is_running_ && world_.now() < machine_.paused_until) {
    world_.count("paused");
    world_.scheduler.sleep(machine_.paused_until - world_.now());
  }
  if (!is_running_) throw Ended();
}

void Process::suffer(const Trap& trap) {
  if (trap.mishap == Mishap::kPause) return pause(trap.length);
  const Duration end = world_.fault_for(trap.length);
  if (trap.mishap == Mishap::kCrash) {
    machine_.down_until = end;
    return crash();
  }
  world_.count("thread stalled");
  world_.scheduler.sleep(trap.length);
}

void Process::pause(Duration length) {
  machine_.paused_until = std::max(machine_.paused_until, world_.fault_for(length));
}

void Process::crash() {
  if (!std::exchange(is_running_, false)) return;
  world_.count("crash");
  machine_.paused_until = {};
  lose_unsynced_entries(world_, machine_);
}

void Process::stop() {
  is_stopping_ = true;
  world_.scheduler.raise(log_has_work_);
}

void Process::read_now() {
  must_read_ = true;
  world_.scheduler.raise(log_has_work_);
}

void Process::trim(const EntryHead& last) {
  spawn([this, last] {
    // The next backup tries again.
    static_cast<void>(
        trim_behind(log_, last.position, last.tag, world_.settings.timing, environment()));
  });
}

bool Process::remembers(std::uint64_t position) const {
  return position >= first_position_ && world_.settings.recent_bytes == Settings().recent_bytes;
}

bool Process::submit(Write write) {
  if (!replica_.holds_lease()) return false;
  step();
  if (is_stopping_ || !replica_.is_leader()) return false;
  waiting_.push_back(write);
  for (const Write again : std::exchange(world_.resent, {})) waiting_.push_back(again);
  world_.scheduler.raise(log_has_work_);
  return true;
}

void Process::run_log() {
  for (Duration pause{};;) {
    world_.scheduler.wait(log_has_work_, pause);
    step();
    const bool was_leader = replica_.is_leader();
    const bool is_last_round = is_stopping_;
    const bool has_news = std::exchange(must_read_, false);
    if (!waiting_.empty()) commit(std::exchange(waiting_, {}));
    if (is_last_round) break;
    pause = 50ms;
    if (was_leader) {
      if (has_news) replica_.lead();
    } else if (replica_.follow()) {
      pause = 10ms;
    } else if (!is_listening_) {
      listen_once_caught_up();
    }
    if (replica_.is_leader() != was_leader) world_.scheduler.raise(beat_is_due_);
  }
  has_log_thread_ = false;
  world_.scheduler.raise(beat_is_due_);
}

void Process::commit(const std::vector<Write>& writes) {
  const Bug bug = world_.settings.bug;
  if (bug == Bug::kAcknowledgeBeforeAppend) acknowledge(writes);
  if (replica_.commit(changes_of(writes))) {
    if (bug != Bug::kAcknowledgeBeforeAppend) acknowledge(writes);
    return;
  }
  world_.count("commit failed");
  if (bug == Bug::kResendUnknownWrite) world_.resent = writes;
  // A failed commit starts a recovery, which loses nothing.
  machine_.reopening_until =
      std::max(machine_.reopening_until, world_.now() + world_.between(1ms, 100ms));
}

void Process::acknowledge(const std::vector<Write>& writes) {
  for (const Write write : writes) world_.checker.on_acknowledged(write);
}

void Process::listen_once_caught_up() {
  const ReplicaStatus status = replica_.status();
  if (!status.log || machine_.disk.size() < status.log->last.position) return;
  is_listening_ = true;
  replica_.set_url(std::to_string(machine_.index));
  replica_.allow_leading();
}

void Process::run_heartbeats() {
  const Timing& timing = world_.settings.timing;
  while (has_log_thread_) {
    const Duration began = world_.now();
    replica_.heartbeat();
    note(replica_.status());
    read_now();
    const bool awaits_lease = replica_.is_leader() && !replica_.holds_lease();
    const Duration next = began + (awaits_lease ? timing.retry : timing.heartbeat);
    world_.scheduler.wait(beat_is_due_, next - world_.now());
    step();
  }
  leave();
}

void Process::note(const ReplicaStatus& status) {
  world_.checker.on_standing(status.standing);
  if (std::exchange(mended_entries_, status.mended_entries) < status.mended_entries)
    world_.count("log mended");
  if (status.standing == Standing::kAhead) world_.count("copy ahead");
  if (status.standing == Standing::kDiverged) world_.count("copy diverged");
  if (status.standing != Standing::kTrimmedPast || is_stopping_) return;
  world_.count("trimmed past a copy");
  machine_.must_join = true;
  stop();
}

// A copy that was the last to stop may be served without its log, so it must have every write.
void Process::leave() {
  const Checker::Moment began = world_.checker.moment();
  const std::uint64_t reopenings = machine_.reopenings;
  if (replica_.leave() && machine_.reopenings == reopenings) {
    world_.count("last to stop");
    world_.checker.on_read(began, machine_.disk);
  }
  world_.count("clean stop");
  machine_.synced = machine_.disk.size();
  is_running_ = false;
}

void Process::run_deletions() {
  std::uint64_t deleted_below = 1;
  for (Duration pause = 500ms;;) {
    world_.scheduler.sleep(std::exchange(pause, 500ms));
    step();
    if (!replica_.holds_lease()) continue;
    const std::uint64_t first = replica_.status().log.value().first;
    if (first == deleted_below) continue;
    const Result<bool> has_more = log_.delete_trimmed();
    if (has_more && *has_more) pause = 10ms;
    if (has_more && !*has_more) deleted_below = first;
  }
}

}  // namespace orderbase::replication::simulation
