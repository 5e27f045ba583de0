#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "store/mongodb/bson.h"
#include "store/sharded/engine/engine.h"

// Every row of every shard is a document in one collection. Its `_id` is made of the shard, the
// table and the row's key, and is also MongoDB's shard key. So each of the store's shards is one
// range, which MongoDB can move in chunks. docs/mongodb.md describes the format.
namespace orderbase::mongodb {

using sharded::Shard;

inline constexpr const char* kRowsCollection = "rows";
inline constexpr const char* kStoreCollection = "store";

// Returns a lower bound for the shard's ids.
std::string start_of(Shard shard);
// `row` may be a whole row, its key, or a prefix of its key.
std::string id_of(Shard shard, const sharded::Table& table, const sharded::Row& row);
Bson filter_of(Shard shard, const sharded::Table& table, const sharded::Range& range);
// Returns a projection that leaves out, or cuts, texts longer than `max_text_bytes`.
Bson projection_of(const sharded::Table& table, std::size_t max_text_bytes, bool cuts_texts);

Bson document_of(const std::string& id, const sharded::Table& table, const sharded::Row& row);
sharded::Row row_in(const Value& document, const sharded::Table& table, bool has_whole_texts);

// The head's id sorts after the id of every row in the shard.
std::string head_id_of(Shard shard);

// The field of a head that has the store's id. The upgrade renames it, so that a running server of
// format 1 no longer recognises any shard.
inline constexpr const char* kHeadStoreField = "store_id";
inline constexpr const char* kHeadStoreFieldInFormat1 = "store";

// A shard's head document, whose id is like "0003\t~head".
struct StoredHead {
  // Returns nothing unless the document names a store.
  static std::optional<StoredHead> of(const Value& document);

  std::uint64_t store_id = 0;
  std::uint64_t commits = 0;
  sharded::Head head;
};

// Returns the head's fields that a commit changes.
Bson fields_of(const sharded::Head& head);

}  // namespace orderbase::mongodb
