#include "store/mongodb/cluster.h"

#include <limits>

#include <fmt/core.h>

namespace orderbase::mongodb {

Cluster::Cluster(Location location)
    : location_(std::move(location)), pool_(nullptr, mongoc_client_pool_destroy) {
  bson_error_t error;
  pool_.reset(mongoc_client_pool_new_with_error(location_.uri.get(), &error));
  if (!pool_) throw Failure(fmt::format("MongoDB at {}: {}", location_.address, error.message));
  mongoc_client_pool_set_error_api(pool_.get(), MONGOC_ERROR_API_VERSION_2);
  // The threads are bounded already, and one that holds a client may need a second.
  mongoc_client_pool_max_size(pool_.get(), std::numeric_limits<std::uint32_t>::max());
}

Cluster::Client Cluster::borrow() {
  return {mongoc_client_pool_pop(pool_.get()), {pool_.get()}};
}

}  // namespace orderbase::mongodb
