#pragma once

#include <cstddef>
#include <cstdint>

#include "store/mongodb/connection.h"
#include "store/mongodb/open.h"

namespace orderbase::mongodb {

struct Identity {
  std::uint64_t store_id = 0;
  std::size_t shards = 0;
  bool is_behind_mongos = false;
};

// Returns whether the server is a mongos. Throws if it is too old or standalone, or if the URL does
// not suit it.
bool check_server(Connection& connection);

// Opens the store's record, or creates the store. Several processes may do so at once, and any of
// them finishes a creation that was interrupted.
Identity identify_store(Cluster& cluster, const Options& options);

}  // namespace orderbase::mongodb
