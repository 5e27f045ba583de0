#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "store/mongodb/bootstrap.h"
#include "store/mongodb/connection.h"
#include "store/mongodb/documents.h"

namespace orderbase::mongodb {

// Returns "DATABASE.rows".
std::string rows_name(const Connection& connection);
// Returns a document with the `uuid` of the rows collection, or nothing if that is not sharded.
std::optional<Bson> find_sharded_rows(Connection& connection);

// Knows which MongoDB shard holds the head of each of the store's shards. This only divides the
// work, so that each MongoDB shard has its own threads and relay. mongos routes every request. Safe
// from any thread.
class ChunkMap {
 public:
  ChunkMap(Cluster& cluster, const Identity& store);

  void refresh();

  // Names are only appended, so a database's number never changes.
  std::vector<std::string> names() const;
  std::size_t size() const;
  std::size_t home_of(Shard shard) const;

 private:
  std::size_t number_of(std::string_view name);
  void record_chunk(const Value& chunk);

  Cluster* cluster_;
  bool is_behind_mongos_;
  std::vector<std::string> head_ids_;

  std::mutex refresh_mutex_;
  Bson changed_chunks_;  // a filter for the chunks that changed since the last refresh

  mutable std::mutex mutex_;
  std::vector<std::string> names_;
  std::vector<std::size_t> homes_;
};

}  // namespace orderbase::mongodb
