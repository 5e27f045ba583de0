#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "data/orders.h"
#include "measure/measurement.h"
#include "measure/traffic.h"
#include "workloads/workloads.h"

namespace orderbase::bench {

// What is sent to a backend.
struct Load {
  std::string_view title;
  QuerySequence queries;
  std::vector<std::size_t> connection_counts;  // the best is used
  std::size_t samples = 1;                     // checked in each turn
  std::optional<Orders> written;
  std::uint64_t orders_per_request = 1;
};

// Each has the number of connections at which the embedded store alone is fastest.
Load single_create_load(std::uint64_t series);
Load batch_load(std::uint64_t series);
Load read_load(std::span<const OrderId> stored_ids);

// Measures several backends in short turns, in an order that is reversed after each pass, so that
// a drift in the machine's speed affects all alike. A backend's processes are paused during the
// others' turns, so it pays for its own background work and for nobody else's.
class Turns {
 public:
  // Each backend is measured for `duration` in all.
  explicit Turns(Seconds duration) : duration_(duration) {}

  // The backend and the checker must outlive this.
  void add(Backend& backend, Checker& checker, Load load);

  // Both return with every process running, unless they fail.
  Result<> warm_up();
  // Returns orders or reads a second, in the order in which the backends were added.
  Result<std::vector<Measurement>> measure();

 private:
  struct Entrant {
    WorkloadContext context;
    Load load;
    Traffic traffic;
    Round total;
  };

  Result<> give_turn_to(const Entrant& entrant) const;
  Result<> resume_all() const;

  Seconds duration_;
  std::deque<Entrant> entrants_;
};

}  // namespace orderbase::bench
