#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "data/model.h"
#include "measure/measurement.h"
#include "measure/report.h"
#include "replicas/deployment.h"
#include "workloads/checker.h"

namespace orderbase::bench {

// A head, and then rows.
using Table = std::vector<TableLine>;

// The plain MariaDB peer is measured once in a run, in turns with the first stores.
struct PeerRates {
  bool is_wanted = true;
  std::map<std::string_view, double> by_load;
};

struct ReplicaContext {
  LogDatabase& database;
  PeerRates& peer;
  Seconds duration;      // of a measured round
  std::uint64_t orders;  // stored before anything is measured
  std::filesystem::path scratch;
};

struct ReplicaWork {
  std::string_view name;
  Result<Table> (*measure)(const ReplicaContext& context);
  std::string_view note;  // printed under the table
};

std::span<const ReplicaWork> replica_works();

// write_share.cpp: one server's writes with a log, beside those without one.
Result<Table> write_share(const ReplicaContext& context);

// followers.cpp
Result<Table> replay_rate(const ReplicaContext& context);
Result<Table> requests_to_a_follower(const ReplicaContext& context);

// failover.cpp: how long writes stop when the leader is killed, or is stopped cleanly.
Result<Table> failover_times(const ReplicaContext& context);

// Gives the stored orders to an empty backend and an empty model, which must outlive the checker.
Result<Checker> load_stored(const ReplicaContext& context, Backend& backend, Model& model);

// These format a table's cells.
std::string rate_cell(double per_second);
std::string time_cell(Seconds time);
std::string ratio_cell(double ratio);
std::string latency_cell(const Measurement& measured);
std::string target_cell(std::string_view target, bool is_met);

}  // namespace orderbase::bench
