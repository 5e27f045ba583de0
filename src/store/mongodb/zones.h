#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "store/mongodb/connection.h"
#include "store/mongodb/documents.h"

namespace orderbase::mongodb {

// MongoDB's balancer splits ranges by size alone, and a request to a shard that it has split
// reaches two machines. So the store's record assigns each shard a home, which is a MongoDB shard,
// and a zone makes the balancer move all of it there.
//
// Any number of processes may do this at once. Each updates the record by compare-and-set, and then
// makes the zones match it.
class Zones {
 public:
  struct Plan {
    bool operator==(const Plan&) const = default;

    std::vector<std::string> homes;  // by shard
    // MongoDB's shards when the plan was made. It keeps one that was emptied on purpose from being
    // treated as new.
    std::vector<std::string> known;
  };

  Zones(Connection& connection, std::uint64_t store_id, std::size_t shards)
      : connection_(&connection), store_id_(store_id), shards_(shards) {}

  // Gives a new MongoDB shard an even share, replaces homes that are gone, and sets the zones.
  void reconcile();
  // Returns the plan that reconcile() would store.
  Plan plan();
  void assign(Shard shard, std::string_view home);
  // Whether the whole shard is at its home. Throws if the balancer is off.
  bool has_arrived(Shard shard);

 private:
  struct Stored {
    Plan plan;
    Bson filter;  // matches the record only while it has this plan
  };

  Stored read_plan();
  std::vector<std::string> read_usable_homes();
  Plan rebalanced(Plan plan);
  void replace(const Stored& stored, const Plan& plan);
  bool is_balanced();
  void create_zone(std::string_view home);
  void apply(const Plan& plan);

  Connection* connection_;
  std::uint64_t store_id_;
  std::size_t shards_;
};

}  // namespace orderbase::mongodb
