#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "store/placement.h"
#include "store/sharded/rows.h"

// What a sharded store needs of its databases. Each shard has all of tables(), and a head.
// Anything here may throw a Failure.
namespace orderbase::sharded {

using Shard = std::size_t;

// A point in a shard's changes. The time tells it from the same position in a history that was
// lost when a database went back to a backup or a replica.
struct Mark {
  Timestamp at = 0;
  std::uint64_t position = 0;

  auto operator<=>(const Mark&) const = default;
};

struct Head {
  Mark last_change;
  std::uint64_t sequence = 0;  // no order of the shard has a higher one in its id
};

struct ShardMark {
  Shard shard = 0;
  Mark mark;
};

// For one thread at a time. Whatever it reads of others' commits survives a crash.
class Session {
 public:
  virtual ~Session() = default;

  // In as few round trips as the database allows.
  virtual std::vector<Rows> read_all(std::span<const Query> queries) = 0;
  Rows read(const Query& query) { return std::move(read_all({&query, 1}).front()); }

  // By the database's clock.
  virtual Timestamp now() = 0;
};

// Its first read makes it the shard's only writer, and it sees its own writes. Destroying it
// before the commit undoes them. Between two reads, erasures take effect first.
class Transaction : public Session {
 public:
  virtual Head& head() = 0;

  // The transaction fails if the key is taken.
  virtual void insert(const Table& table, Row row) = 0;
  virtual void put(const Table& table, Row row) = 0;
  virtual void erase(const Table& table, Key key) = 0;

  // Also stores the head. On return all is durable; a lost reply is kOutcomeUnknown.
  virtual void commit() = 0;
};

enum class View : std::uint8_t { kLatest, kSnapshot };

// Safe from any thread.
class Engine : public Placement {
 public:
  // Random, and fixed when the store is created, as is the number of shards.
  virtual std::uint64_t store_id() const = 0;
  virtual std::size_t shards() const = 0;

  // These two never block. Databases may be added, and shards may move.
  virtual std::size_t databases() const = 0;
  virtual std::size_t database_of(Shard shard) const = 0;

  virtual std::unique_ptr<Session> read(Shard shard, View view) = 0;
  virtual std::unique_ptr<Transaction> write(Shard shard) = 0;
  // Those of one database's shards.
  virtual std::vector<ShardMark> last_changes(std::size_t database) = 0;
};

std::vector<Shard> shards_in(const Engine& engine, std::size_t database);
// Asks each database, whose addresses these are, whether it answers.
std::vector<DatabaseState> states_of(Engine& engine, const std::vector<std::string>& addresses);

inline constexpr std::size_t kDefaultShards = 16;
// Throws if a store is opened with another number than it has.
void check_shard_count(std::size_t stored, std::optional<std::size_t> given);

}  // namespace orderbase::sharded
