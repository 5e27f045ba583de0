#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "store/mongodb/location.h"
#include "store/sharded/failure.h"

namespace orderbase::mongodb {

using sharded::Failure;
using sharded::SteadyClock;

// The driver's pool of clients. Once no server answers, callers fail at once, but for one at a time
// who tries again. Safe from any thread.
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
  // Throws if it is known to be down.
  void check_up();
  void note_down(const Error& error);
  bool is_down();

 private:
  const Location location_;
  std::unique_ptr<mongoc_client_pool_t, decltype(&mongoc_client_pool_destroy)> pool_;
  std::mutex mutex_;
  std::optional<Error> problem_;
  bool is_probed_ = false;
};

}  // namespace orderbase::mongodb
