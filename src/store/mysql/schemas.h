#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <utility>

#include "store/mysql/script.h"
#include "store/sharded/engine/engine.h"

// Each shard is a schema, whose name gives its number and its stage in a move. One RENAME TABLE
// moves all its tables to another name at once, so a server with a stale map finds no table to read
// or write.
namespace orderbase::mysql {

using sharded::Shard;

enum class MoveStage : std::uint8_t {
  kLive,      // shop_0003
  kArriving,  // shop_0003_arriving: the copy that a move is making
  kLeaving,   // shop_0003_leaving: the original, while its last changes are copied
  kLeft,      // shop_0003_left: the original, once the copy is whole
};

// Each shard has these two besides tables(). The head is one row, which every writer locks first.
// It has the last change, the highest sequence in an id, a count of commits, the state of a
// move, the policy's revision and the next due time.
extern const Table kHead;
// While a shard is being moved, this logs the keys that each commit wrote.
extern const Table kTouched;

struct HeadCell {
  enum : std::size_t {
    kId,
    kPosition,
    kAt,
    kSequence,
    kCommits,
    kMoveId,
    kMovingUntil,
    kPolicyRevision,
    kNextDue,
    kNow
  };
};

// Takes a row that starts with the head's cells.
sharded::Head head_in(const Row& row);

// Returns a query for the head's cells and the server's time. The next function gives its columns.
std::string head_query(std::string_view schema);
std::span<const Column> head_query_columns();

// The schemas of one database.
class Schemas {
 public:
  Schemas(Connection& connection, std::string name)
      : connection_(&connection), name_(std::move(name)) {}

  static std::string name_of(std::string_view name, Shard shard,
                             MoveStage stage = MoveStage::kLive);
  Script script(Shard shard, MoveStage stage) const {
    return {*connection_, name_of(name_, shard, stage)};
  }

  std::set<std::pair<Shard, MoveStage>> list() const;
  // Returns nothing if the schema or its head row does not exist.
  std::optional<Row> head_of(Shard shard, MoveStage stage) const;

  // Creates the tables that are missing. It does not insert the head row.
  void create(Shard shard, MoveStage stage) const;
  // Gives a schema of format 1 the tables and columns that it lacks. It is safe to repeat.
  void upgrade(Shard shard, MoveStage stage) const;
  void rename(Shard shard, MoveStage from, MoveStage to) const;
  // Drops only Orderbase's tables, and drops the schema only if no others are in it.
  void drop(Shard shard, MoveStage stage) const;
  void drop_if_empty(Shard shard, MoveStage stage) const;

 private:
  Connection* connection_;
  std::string name_;
};

}  // namespace orderbase::mysql
