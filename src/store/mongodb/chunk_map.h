#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "store/mongodb/connection.h"
#include "store/mongodb/documents.h"
#include "store/mongodb/enrolment.h"

namespace orderbase::mongodb {

// With the database's name before it.
std::string rows_name(const Connection& connection);
// The collection's `uuid`, in a document, if it is sharded.
std::optional<Bson> find_sharded_rows(Connection& connection);

// Which of MongoDB's shards has the head of each of the store's. It only divides work, so that each
// has threads and a relay of its own: mongos routes every request. Safe from any thread.
class ChunkMap {
 public:
  ChunkMap(Cluster& cluster, const Identity& store);

  void refresh();

  // A number stays with its name.
  std::vector<std::string> names() const;
  std::size_t size() const;
  std::size_t home_of(Shard shard) const;

 private:
  std::size_t number_of(std::string_view name);
  void place(const Value& chunk);

  Cluster* cluster_;
  bool is_behind_mongos_;
  std::vector<std::string> head_ids_;

  std::mutex refresh_mutex_;
  Bson changed_chunks_;  // a filter for those that it has not seen

  mutable std::mutex mutex_;
  std::vector<std::string> names_;
  std::vector<std::size_t> homes_;
};

}  // namespace orderbase::mongodb
