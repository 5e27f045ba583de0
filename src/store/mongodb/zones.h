#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "store/mongodb/connection.h"
#include "store/mongodb/documents.h"

namespace orderbase::mongodb {

// Left alone, MongoDB's balancer cuts ranges wherever their size suggests, and a request to a shard
// that it has divided reaches two machines. So the store's record gives each shard a home among
// MongoDB's, and a zone has the balancer take all of it there.
//
// Any number of processes may do this at once: each changes the record only from what it has read,
// and then makes the zones agree with it.
class Zones {
 public:
  struct Plan {
    bool operator==(const Plan&) const = default;

    std::vector<std::string> homes;  // by shard
    // MongoDB's shards when it was made, so that one that was emptied is not taken for new.
    std::vector<std::string> known;
  };

  Zones(Connection& connection, std::uint64_t store_id, std::size_t shards)
      : connection_(&connection), store_id_(store_id), shards_(shards) {}

  // Gives an even share to a MongoDB shard that is new, and replaces a home that is gone.
  void tend();
  // As tend() would leave it.
  Plan plan();
  void assign(Shard shard, std::string_view home);
  // Whether the balancer has brought all of it to its home. Throws if it never will.
  bool has_arrived(Shard shard);

 private:
  struct Stored {
    Plan plan;
    Bson filter;  // finds the record for as long as it has this plan
  };

  Stored read_plan();
  std::vector<std::string> read_usable_homes();
  Plan adapted(Plan plan);
  void replace(const Stored& stored, const Plan& plan);
  bool is_balanced();
  void create_zone(std::string_view home);
  void apply(const Plan& plan);

  Connection* connection_;
  std::uint64_t store_id_;
  std::size_t shards_;
};

}  // namespace orderbase::mongodb
