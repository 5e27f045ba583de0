#pragma once

#include <memory>

#include "store/mongodb/location.h"
#include "store/mongodb/outage.h"

namespace orderbase::mongodb {

using sharded::Failure;
using sharded::SteadyClock;

// The driver's pool of clients. Safe from any thread.
class Cluster {
 public:
  struct GiveBack {
    mongoc_client_pool_t* pool;
    void operator()(mongoc_client_t* client) const { mongoc_client_pool_push(pool, client); }
  };
  using Client = std::unique_ptr<mongoc_client_t, GiveBack>;

  explicit Cluster(Location location);

  const Location& location() const { return location_; }

  Client borrow();
  // Of all the servers that the URL leads to.
  Outage& outage() { return outage_; }

 private:
  const Location location_;
  std::unique_ptr<mongoc_client_pool_t, decltype(&mongoc_client_pool_destroy)> pool_;
  Outage outage_;
};

}  // namespace orderbase::mongodb
