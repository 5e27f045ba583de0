#include "store/mongodb/chunk_map.h"

#include <algorithm>

namespace orderbase::mongodb {

std::string rows_name(const Connection& connection) {
  return connection.location().database + "." + kRowsCollection;
}

std::optional<Bson> find_sharded_rows(Connection& connection) {
  const Bson filter("_id", rows_name(connection), "unsplittable", Bson("$ne", true));
  const std::optional<Bson> collection = connection.find_one("collections", filter, "config");
  if (!collection) return std::nullopt;
  return Bson("uuid", (*collection)["uuid"]);
}

ChunkMap::ChunkMap(Cluster& cluster, const Identity& store)
    : cluster_(&cluster), is_behind_mongos_(store.is_behind_mongos), homes_(store.shards) {
  for (Shard shard = 0; shard < store.shards; ++shard) head_ids_.push_back(head_id_of(shard));
  sharded::with_retries([this] { refresh(); });
  if (names_.empty()) names_.push_back(cluster.location().address);
}

void ChunkMap::refresh() {
  if (!is_behind_mongos_) return;
  const std::scoped_lock lock(refresh_mutex_);
  Connection connection(*cluster_);
  connection.find(
      "shards", {}, Bson("sort", Bson("_id", 1)),
      [this](const Value& shard) { number_of(shard["_id"].text()); }, "config");
  if (!changed_chunks_["uuid"].exists()) {
    std::optional<Bson> rows = find_sharded_rows(connection);
    if (!rows) return;
    changed_chunks_ = *std::move(rows);
  }
  // A chunk that moves gets the collection's highest version, so only newer versions need reading.
  std::optional<Bson> later;
  connection.find(
      "chunks", changed_chunks_, Bson("sort", Bson("lastmod", 1)),
      [&](const Value& chunk) {
        record_chunk(chunk);
        later.emplace("uuid", chunk["uuid"], "lastmod", Bson("$gt", chunk["lastmod"]));
      },
      "config");
  if (later) changed_chunks_ = *std::move(later);
}

void ChunkMap::record_chunk(const Value& chunk) {
  const std::size_t home = number_of(chunk["shard"].text());
  const auto first_from = [this](const Value& bound, std::size_t if_open) -> std::size_t {
    if (!bound.is_text()) return if_open;
    return std::ranges::lower_bound(head_ids_, bound.text()) - head_ids_.begin();
  };
  const std::scoped_lock lock(mutex_);
  const std::size_t end = first_from(chunk["max"]["_id"], homes_.size());
  for (Shard shard = first_from(chunk["min"]["_id"], 0); shard < end; ++shard) homes_[shard] = home;
}

std::size_t ChunkMap::number_of(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  const std::size_t number = std::ranges::find(names_, name) - names_.begin();
  if (number == names_.size()) names_.emplace_back(name);
  return number;
}

std::vector<std::string> ChunkMap::names() const {
  const std::scoped_lock lock(mutex_);
  return names_;
}

std::size_t ChunkMap::size() const {
  const std::scoped_lock lock(mutex_);
  return names_.size();
}

std::size_t ChunkMap::home_of(Shard shard) const {
  const std::scoped_lock lock(mutex_);
  return homes_[shard];
}

}  // namespace orderbase::mongodb
