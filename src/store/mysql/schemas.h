#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <utility>

#include "store/mysql/script.h"
#include "store/sharded/engine.h"

// A shard is a schema. Its name says whose it is, and one RENAME TABLE changes that for all its
// tables at once: a server with a stale map finds no table to read or write.
namespace orderbase::mysql {

using sharded::Shard;

enum class Stage : std::uint8_t {
  kLive,      // shop_0003
  kArriving,  // shop_0003_arriving: the copy that a move is making
  kLeaving,   // shop_0003_leaving: the original, while its last changes are copied
  kLeft,      // shop_0003_left: the original, once the copy is whole
};

// Beside a shard's tables(): its one row is the lock that each writer takes first.
extern const Table kHead;
// While a shard is being moved, the keys that each commit wrote.
extern const Table kTouched;

struct HeadCell {
  enum : std::size_t { kId, kPosition, kAt, kSequence, kCommits, kMoveId, kMovingUntil, kNow };
};

// A query for the head's cells and the time, and the columns of its row.
std::string head_query(std::string_view schema);
std::span<const Column> head_query_columns();

// The schemas of one database.
class Schemas {
 public:
  Schemas(Connection& connection, std::string name)
      : connection_(&connection), name_(std::move(name)) {}

  static std::string name_of(std::string_view name, Shard shard, Stage stage = Stage::kLive);
  Script script(Shard shard, Stage stage) const {
    return {*connection_, name_of(name_, shard, stage)};
  }

  std::set<std::pair<Shard, Stage>> list() const;
  // Nothing unless it has its head.
  std::optional<Row> head_of(Shard shard, Stage stage) const;

  // It keeps what exists, and leaves the head empty.
  void create(Shard shard, Stage stage) const;
  void rename(Shard shard, Stage from, Stage to) const;
  // Tables that are not Orderbase's stay, and so does their schema.
  void drop(Shard shard, Stage stage) const;
  void drop_if_empty(Shard shard, Stage stage) const;

 private:
  Connection* connection_;
  std::string name_;
};

}  // namespace orderbase::mysql
