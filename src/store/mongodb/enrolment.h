#pragma once

#include <cstddef>
#include <cstdint>

#include "store/mongodb/cluster.h"
#include "store/mongodb/open.h"

namespace orderbase::mongodb {

struct Identity {
  std::uint64_t store_id = 0;
  std::size_t shards = 0;
  bool is_behind_mongos = false;
};

// Finds the store, or creates it. Several processes may do so at once, and one may finish what
// another left.
Identity identify_store(Cluster& cluster, const Options& options);

}  // namespace orderbase::mongodb
