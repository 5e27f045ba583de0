#include "store/mongodb/cluster.h"

#include <limits>

#include <fmt/core.h>

#include "base/log.h"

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

void Cluster::check_up() {
  std::unique_lock lock(mutex_);
  if (!problem_) return;
  if (std::exchange(is_probed_, true)) throw Failure(*problem_);
  lock.unlock();
  mongoc_server_description_t* primary =
      mongoc_client_select_server(borrow().get(), /*for_writes=*/true, nullptr, nullptr);
  const bool is_back = primary != nullptr;
  mongoc_server_description_destroy(primary);
  lock.lock();
  is_probed_ = false;
  if (!is_back) throw Failure(*problem_);
  problem_.reset();
  log_info(fmt::format("MongoDB at {} is back", location_.address));
}

bool Cluster::is_down() {
  const std::scoped_lock lock(mutex_);
  return problem_.has_value();
}

void Cluster::note_down(const Error& error) {
  const std::scoped_lock lock(mutex_);
  problem_ = error;
}

}  // namespace orderbase::mongodb
