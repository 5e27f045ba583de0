#pragma once

#include <cstdint>
#include <string>

#include "store/mongodb/bson.h"
#include "store/sharded/engine.h"

// Every row of every shard is a document of one collection, whose `_id` is the shard, the table and
// the row's key, and is the shard key too. So a shard is one range, which MongoDB can move in
// chunks. docs/mongodb.md describes the format.
namespace orderbase::mongodb {

using sharded::Shard;

inline constexpr const char* kRowsCollection = "rows";
inline constexpr const char* kStoreCollection = "store";

// No `_id` of the shard is lower.
std::string start_of(Shard shard);
// Of a row, or of its key.
std::string id_of(Shard shard, const sharded::Table& table, const sharded::Row& row);
Bson filter_of(Shard shard, const sharded::Table& table, const sharded::Range& range);
// Leaves out the longer texts.
Bson projection_of(const sharded::Table& table, std::size_t max_text_bytes);

Bson document_of(const std::string& id, const sharded::Table& table, const sharded::Row& row);
sharded::Row row_in(const Value& document, const sharded::Table& table, bool has_whole_texts);

// It is higher than that of any row of the shard.
std::string head_id_of(Shard shard);

struct StoredHead {
  static StoredHead of(const Value& document);

  std::uint64_t store_id = 0;
  std::uint64_t commits = 0;
  sharded::Head head;
};

// The fields that a commit changes.
Bson fields_of(const sharded::Head& head);

}  // namespace orderbase::mongodb
