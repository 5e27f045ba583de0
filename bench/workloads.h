#pragma once

#include <span>

#include "base/result.h"
#include "contender.h"
#include "measurement.h"
#include "referee.h"

namespace orderbase::bench {

// A loaded contender, ready to be measured.
struct Subject {
  Contender& contender;
  Referee& referee;
  Seconds duration;  // of a measured round
  Seconds load_time;
  std::filesystem::path scratch;
};

struct Workload {
  Goal goal;
  Result<Measurement> (*measure)(const Subject& subject);
  bool for_peers = true;
  bool only_if_named = false;
  bool with_backoffice = false;
  bool with_cache = false;
};

// In the order that they must run in: those that read the stored orders come before any write.
std::span<const Workload> all_workloads();
// The same for Orderbase on MariaDB and on MongoDB. The first of each is the import.
std::span<const Workload> mysql_workloads();
std::span<const Workload> mongodb_workloads();

}  // namespace orderbase::bench
