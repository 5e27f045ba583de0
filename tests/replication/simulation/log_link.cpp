#include "replication/simulation/log_link.h"

namespace orderbase::replication::simulation {
namespace {

Result<bool> append_in_database(World& world, const Entry& entry) {
  if (TRY(world.log.append(entry))) {
    world.checker.on_stored(entry);
    return true;
  }
  const auto kept = world.log.contents().entries;
  const bool is_deleted = !kept.empty() && entry.head.position < kept.begin()->first;
  if (is_deleted)
    world.count(entry.head.is_fence() ? "deleted past a candidate" : "deleted past a leader");
  const Bug bug = world.settings.bug;
  return bug == Bug::kNoFencing || (bug == Bug::kNoFencingOnceDeleted && is_deleted);
}

Result<LogState> announce_in_database(World& world, const Member& member) {
  LogState state = TRY(world.log.announce(member));
  if (world.settings.bug == Bug::kSuccessorDoesNotWait && member.claims_lead) {
    for (Member& other : state.members) other.claims_lead = other.id == member.id;
  }
  return state;
}

}  // namespace

template <typename Request>
std::invoke_result_t<Request, World&> LogLink::send(Call call, const Request& request) {
  step_(call, When::kBefore);
  auto reply = exchange(call, request);
  step_(call, When::kAfter);
  return reply;
}

template <typename Request>
std::invoke_result_t<Request, World&> LogLink::exchange(Call call, const Request& request) {
  if (world_.now() < machine_.cut_from_log_until) return fail("cut from the log");
  const std::optional<Trap> trap = next_mishap(call);
  if (trap && trap->mishap == Mishap::kLostRequest) return fail("request lost");
  if (trap && trap->mishap == Mishap::kLateRequest) {
    world_.fault_for(trap->length);
    const auto arrive = [&world = world_, request] {
      if (world.now() >= world.log_down_until && request(world)) world.count("late request done");
    };
    world_.scheduler.spawn(arrive, trap->length);
    return fail("request delayed");
  }
  travel();
  if (world_.now() < world_.log_down_until) return fail("log down");
  auto reply = request(world_);
  if (trap) return fail("reply lost");
  travel();
  return reply;
}

std::optional<Trap> LogLink::next_mishap(Call call) {
  if (!world_.random.percent(world_.flaky_percent)) return world_.spring(call, When::kInFlight);
  constexpr std::array kMishaps{Mishap::kLostRequest, Mishap::kLostReply, Mishap::kLateRequest};
  return Trap{call, When::kInFlight, world_.random.among(kMishaps), world_.between(1ms, 3s)};
}

void LogLink::travel() {
  world_.scheduler.sleep(world_.between(50us, world_.settings.latency));
}

// Some failures show at once, and others by a timeout.
Error LogLink::fail(std::string_view event) {
  world_.count(event);
  const Duration wait = world_.random.percent(80) ? Duration(1ms) : world_.between(1ms, 3s);
  world_.fault_for(wait);
  world_.scheduler.sleep(wait);
  return {ErrorCode::kUnavailable, std::string(event)};
}

Result<std::optional<LogIdentity>> LogLink::identity() {
  return send(Call::kOther, [](World& world) { return world.log.identity(); });
}

Result<LogIdentity> LogLink::create(const LogIdentity& wanted) {
  return send(Call::kOther, [=](World& world) { return world.log.create(wanted); });
}

Result<bool> LogLink::append(const Entry& entry) {
  return send(entry.head.is_fence() ? Call::kAppendFence : Call::kAppend,
              [=](World& world) { return append_in_database(world, entry); });
}

// Entries are tiny here, so a smaller limit is needed to split a backlog.
Result<std::vector<Entry>> LogLink::read(std::uint64_t from, std::size_t max_bytes) {
  const std::size_t limit = std::min<std::size_t>(max_bytes, 64);
  return send(Call::kRead, [=](World& world) { return world.log.read(from, limit); });
}

Result<std::optional<EntryHead>> LogLink::read_head(std::uint64_t position) {
  return send(Call::kOther, [=](World& world) { return world.log.read_head(position); });
}

Result<bool> LogLink::rewrite(const Entry& entry, std::uint64_t checksum_before) {
  return send(Call::kOther,
              [=](World& world) { return world.log.rewrite(entry, checksum_before); });
}

Result<LogState> LogLink::announce(const Member& member) {
  return send(Call::kAnnounce, [=](World& world) { return announce_in_database(world, member); });
}

Result<LogState> LogLink::inspect() {
  return send(Call::kOther, [](World& world) { return world.log.inspect(); });
}

Result<> LogLink::forget(std::uint64_t member_id, std::uint64_t beat) {
  return send(Call::kForget, [=](World& world) { return world.log.forget(member_id, beat); });
}

Result<> LogLink::trim(std::uint64_t first) {
  return send(Call::kOther, [=](World& world) {
    world.count("log trimmed");
    return world.log.trim(first);
  });
}

Result<bool> LogLink::delete_trimmed() {
  return send(Call::kOther, [](World& world) { return world.log.delete_trimmed(); });
}

}  // namespace orderbase::replication::simulation
