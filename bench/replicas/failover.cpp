#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "generator/random.h"
#include "replicas/steady_writes.h"
#include "replicas/works.h"
#include "replication/replica.h"

namespace orderbase::bench {
namespace {

constexpr std::size_t kServers = 3;
constexpr double kMostKills = 100;
constexpr Seconds kTargetOutage(3);
constexpr std::uint64_t kPhaseSeed = 17;

enum class Ending : std::uint8_t { kKill, kCleanStop };

struct Outages {
  // By nearest rank, so the p99 of 100 is the second longest.
  Seconds at_percent(std::size_t percent) const {
    return times.at((times.size() * percent + 99) / 100 - 1);
  }

  std::vector<Seconds> times;  // shortest first
  std::size_t failed_writes = 0;
};

class FailoverRun {
 public:
  explicit FailoverRun(const ReplicaContext& context) : context_(context) {}

  Result<> start() {
    const std::string log = context_.database.new_log();
    servers_.reserve(kServers);
    while (servers_.size() < kServers) {
      servers_.push_back(TRY(StoreServer::start(context_.scratch, log, Backoffice::kOn)));
      writes_.start(servers_.size() - 1, servers_.back().port());
    }
    return {};
  }

  Result<Outages> end_leaders(Ending ending, std::size_t count) {
    Outages outages;
    while (outages.times.size() < count) TRY(end_leader(ending, outages));
    std::ranges::sort(outages.times);
    return outages;
  }

  // Reads every acknowledged order from every server. Returns how many there are.
  Result<std::size_t> check_acknowledged() {
    writes_.stop_all();
    CreateBatch orders;
    Answer ids;
    for (const Write& write : writes_.since({})) {
      if (!write.id && !is_expected(write.id.error())) return write.id.error();
      if (!write.id) continue;
      orders.orders.push_back(orders_.at(write.index));
      ids.push_back(write.id->at(0));
    }
    const Query all = std::move(orders);
    for (const StoreServer& server : servers_) {
      ServerBackend backend(server, {});
      Model unused;
      TRY(Checker(backend, unused, {}).check(all, ids));
    }
    return ids.size();
  }

 private:
  using Instant = SteadyWrites::Instant;
  using Write = SteadyWrites::Write;

  static bool is_expected(const Error& error) {
    return error.code == ErrorCode::kUnavailable || error.code == ErrorCode::kOutcomeUnknown;
  }

  Result<> end_leader(Ending ending, Outages& outages) {
    const std::size_t leader = TRY(await_leader());
    const auto heartbeat = static_cast<std::uint64_t>(replication::Timing().heartbeat.count());
    std::this_thread::sleep_for(replication::Duration(phases_.below(heartbeat)));

    const Instant signalled_at = Instant::clock::now();
    if (ending == Ending::kKill) servers_[leader].kill();
    if (ending == Ending::kCleanStop) TRY(servers_[leader].process().stop());
    const Instant gone_at = Instant::clock::now();
    writes_.stop(leader);
    const Instant resumed_at = TRY(await_write_sent_after(gone_at, leader));
    outages.times.push_back(ending == Ending::kKill
                                ? Seconds(resumed_at - signalled_at)
                                : longest_pause(signalled_at, resumed_at, leader));

    TRY(servers_[leader].restart());
    writes_.start(leader, servers_[leader].port());
    outages.failed_writes += std::ranges::count_if(
        writes_.since(signalled_at),
        [leader](const Write& write) { return write.server != leader && !write.id; });
    return {};
  }

  // Waits until all name the same one of them, and returns its number.
  Result<std::size_t> await_leader() const {
    auto leader = servers_.end();
    TRY(servers_.front().process().wait_until([&] {
      const std::string url = servers_.front().leader_url().value_or("");
      leader = std::ranges::find(servers_, url, &StoreServer::url);
      return leader != servers_.end() && std::ranges::all_of(servers_, [&](const StoreServer& one) {
               return one.leader_url().value_or("") == url;
             });
    }));
    return static_cast<std::size_t>(leader - servers_.begin());
  }

  // Returns when the first such write was acknowledged.
  Result<Instant> await_write_sent_after(Instant time, std::size_t gone) const {
    Instant acknowledged_at;
    TRY(servers_[(gone + 1) % kServers].process().wait_until([&] {
      const std::vector<Write> writes = writes_.since(time);
      const auto first = std::ranges::find_if(writes, [&](const Write& write) {
        return write.server != gone && write.sent_at > time && write.id.has_value();
      });
      if (first != writes.end()) acknowledged_at = first->answered_at;
      return first != writes.end();
    }));
    return acknowledged_at;
  }

  // A leader that stops cleanly acknowledges writes after the signal, and hands over before it
  // ends.
  Seconds longest_pause(Instant from, Instant until, std::size_t gone) const {
    Seconds longest{};
    for (const Write& write : writes_.since(from)) {
      if (write.server == gone || !write.id || write.answered_at > until) continue;
      longest = std::max(longest, Seconds(write.answered_at - from));
      from = write.answered_at;
    }
    return longest;
  }

  const ReplicaContext& context_;
  const Orders orders_{1, Orders::kDefaultShare};
  generator::Random phases_{kPhaseSeed, 0};
  std::vector<StoreServer> servers_;
  SteadyWrites writes_{orders_};
};

}  // namespace

Result<Table> failover_times(const ReplicaContext& context) {
  // Each takes seconds, so a short run has far fewer.
  const auto kills = static_cast<std::size_t>(
      std::clamp(std::round(std::pow(context.duration.count(), 2)), 1.0, kMostKills));
  FailoverRun run(context);
  TRY(run.start());
  // These come first, because a server that has just started waits out a killed leader's lease.
  const Outages stopped = TRY(run.end_leaders(Ending::kCleanStop, (kills + 19) / 20));
  const Outages killed = TRY(run.end_leaders(Ending::kKill, kills));
  const std::size_t acknowledged = TRY(run.check_acknowledged());

  const auto line = [&](const char* title, const Outages& outages, std::string target) {
    return TableLine{title,
                     std::string(context.database.title),
                     std::to_string(outages.times.size()),
                     time_cell(outages.at_percent(50)),
                     time_cell(outages.at_percent(99)),
                     time_cell(outages.times.back()),
                     std::move(target),
                     std::to_string(outages.failed_writes),
                     fmt::format("all {}", fmt::group_digits(acknowledged))};
  };
  const std::string target = "p99 under " + time_cell(kTargetOutage);
  return Table{{"Writes stop when", "Log", "Times", "p50", "p99", "Longest", "Target",
                "Failed writes", "Acknowledged orders found"},
               line("The leader is killed", killed,
                    target_cell(target, killed.at_percent(99) < kTargetOutage)),
               line("The leader is stopped cleanly", stopped, "")};
}

}  // namespace orderbase::bench
