#include "replicas/turns.h"

#include <cmath>
#include <utility>

#include <unistd.h>

#include "workloads/measures.h"

namespace orderbase::bench {
namespace {

constexpr Seconds kLongestTurn(1.5);

void add_round(Round& total, const Round& round) {
  total.elapsed += round.elapsed;
  total.processor_time += round.processor_time;
  total.latencies.insert(total.latencies.end(), round.latencies.begin(), round.latencies.end());
}

// A server that was paused must renew its lease before it answers.
Result<> resume_backend(Backend& backend) {
  for (const Process* process : backend.processes()) process->resume();
  return backend.settle();
}

}  // namespace

Load single_create_load(std::uint64_t series) {
  const Orders orders(series, 1);
  return {.title = "Single creates, one hot seller",
          .queries = [orders](std::uint64_t position) { return Create{orders.at(position)}; },
          .connection_counts = {kConnectionCounts.back()},
          .samples = kDefaultSamples,
          .written = orders};
}

Load batch_load(std::uint64_t series) {
  const Orders orders(series, Orders::kDefaultShare);
  return {.title = "Creates in batches of 500",
          .queries = batches_of(orders),
          .connection_counts = {kBatchConnectionCounts.back()},
          .written = orders,
          .orders_per_request = kBatchSize};
}

Load read_load(std::span<const OrderId> stored_ids) {
  return {.title = "Mixed reads",
          .queries = [=](std::uint64_t position) { return mixed_read(stored_ids, position); },
          .connection_counts = {128},
          .samples = 100};
}

void Turns::add(Backend& backend, Checker& checker, Load load) {
  const WorkloadContext context{backend, checker, duration_};
  Traffic traffic = traffic_of(context, load.queries);
  entrants_.push_back({context, std::move(load), std::move(traffic)});
}

Result<> Turns::warm_up() {
  for (Entrant& entrant : entrants_) {
    TRY(give_turn_to(entrant));
    TRY(entrant.traffic.tune(entrant.load.connection_counts, duration_));
  }
  return resume_all();
}

Result<std::vector<Measurement>> Turns::measure() {
  const int passes = 2 * static_cast<int>(std::ceil(duration_ / kLongestTurn / 2));
  for (int pass = 0; pass < passes; ++pass) {
    for (std::size_t at = 0; at < entrants_.size(); ++at) {
      Entrant& entrant = entrants_[pass % 2 == 0 ? at : entrants_.size() - 1 - at];
      TRY(give_turn_to(entrant));
      TRY(entrant.traffic.reconnect());
      add_round(entrant.total,
                TRY(entrant.traffic.checked_round(duration_ / passes, entrant.load.samples)));
    }
  }
  TRY(resume_all());
  std::vector<Measurement> rates;
  for (Entrant& entrant : entrants_) {
    if (entrant.load.written) TRY(check_accounts(entrant.context, *entrant.load.written));
    rates.push_back(entrant.traffic.measurement_of(entrant.total));
    rates.back().value *= static_cast<double>(entrant.load.orders_per_request);
  }
  return rates;
}

Result<> Turns::give_turn_to(const Entrant& entrant) const {
  for (const Entrant& other : entrants_) {
    if (&other == &entrant) continue;
    for (const Process* process : other.context.backend.processes()) process->pause();
  }
  sync();  // or the others' unsynced writes would reach the disk in this turn
  return resume_backend(entrant.context.backend);
}

Result<> Turns::resume_all() const {
  for (const Entrant& entrant : entrants_) TRY(resume_backend(entrant.context.backend));
  return {};
}

}  // namespace orderbase::bench
