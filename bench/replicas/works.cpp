#include "replicas/works.h"

#include <array>
#include <utility>

#include <fmt/core.h>

namespace orderbase::bench {
namespace {

constexpr auto kReplicaWorks = std::to_array<ReplicaWork>({
    {"log-writes", write_share,
     "One server, with the log's database on the same cores. The lead, the response times and the "
     "log's figures are those with the log."},
    {"log-replay", replay_rate,
     "The leader writes batches while the follower is paused. The follower then replays them while "
     "the leader is paused."},
    {"log-follower", requests_to_a_follower,
     "A leader and one follower, with their back offices off. Writes are timed until the follower "
     "has them."},
    {"log-failover", failover_times,
     "Three servers with default settings, each sent 50 creates a second. The failed writes are "
     "those sent to the two that keep running."},
});

}  // namespace

std::span<const ReplicaWork> replica_works() {
  return kReplicaWorks;
}

Result<Checker> load_stored(const ReplicaContext& context, Backend& backend, Model& model) {
  const Orders orders = Orders::stored();
  for (std::uint64_t index = 0; index < context.orders; ++index) model.add(orders.at(index));
  Loaded loaded = TRY(backend.load(orders, context.orders));
  Checker checker(backend, model, std::move(loaded.ids));
  TRY(checker.check_accounts_of(orders.at(context.orders - 1)));
  return checker;
}

std::string rate_cell(double per_second) {
  return format_value(per_second, Unit::kPerSecond);
}

std::string time_cell(Seconds time) {
  return format_value(time.count(), Unit::kSeconds);
}

std::string ratio_cell(double ratio) {
  return fmt::format("{:.{}f}×", ratio, ratio < 2 ? 2 : 1);
}

std::string latency_cell(const Measurement& measured) {
  const Timing& timing = measured.timing.value();
  return fmt::format("{} / {} ({})", time_cell(timing.p50), time_cell(timing.p99),
                     timing.connections);
}

std::string target_cell(std::string_view target, bool is_met) {
  return fmt::format("{}: {}", target, is_met ? "met" : "MISSED");
}

}  // namespace orderbase::bench
