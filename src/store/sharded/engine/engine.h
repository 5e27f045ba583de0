#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "base/time.h"
#include "store/placement.h"
#include "store/sharded/engine/rows.h"

// This folder is the interface between the sharded store and its databases: sorted tables, sessions
// that read them, and transactions that each lock one shard. store/mysql and store/mongodb
// implement it. Every shard has all of tables(), and a Head.
//
// Any thread may call an Engine. Calls block, and may throw a Failure. A crash loses only
// transactions that have not committed, and no session ever reads those.
namespace orderbase::sharded {

using Shard = std::size_t;

// A position in a shard's journal. A database that is restored from a backup, or fails over to a
// replica, can use a position again, so the time tells the two histories apart.
struct JournalMark {
  Timestamp at = 0;
  std::uint64_t position = 0;

  auto operator<=>(const JournalMark&) const = default;
};

// The row of a shard that every transaction locks first, and that every server polls.
struct Head {
  JournalMark last_change;
  std::uint64_t sequence = 0;         // the highest sequence number in any id of this shard
  std::uint64_t policy_revision = 0;  // of the shard's copy of the policy; 0 if it has none
  std::uint64_t next_due = 0;         // no order is due before this time; 0 if none ever is

  bool operator==(const Head&) const = default;
};

struct ShardHead {
  Shard shard = 0;
  Head head;
};

// Reads one shard, for one thread at a time. It sees only commits that are durable.
class Session {
 public:
  virtual ~Session() = default;

  // Runs the queries in as few round trips as the database allows.
  virtual std::vector<Rows> read_all(std::span<const Query> queries) = 0;
  Rows read(const Query& query) { return std::move(read_all({&query, 1}).front()); }

  // Returns the time on the database's clock.
  virtual Timestamp now() = 0;
};

// Writes one shard. Its first read takes the shard's lock, and its reads see its own writes. Among
// the writes between two reads, erasures are applied first. Destroying it before the commit rolls
// it back.
class Transaction : public Session {
 public:
  virtual Head& head() = 0;

  // If the key exists, the transaction fails.
  virtual void insert(const Table& table, Row row) = 0;
  virtual void put(const Table& table, Row row) = 0;
  virtual void erase(const Table& table, Key key) = 0;

  // Stores the head too, and returns once everything is durable. Throws kOutcomeUnknown if the
  // reply is lost.
  virtual void commit() = 0;
};

// Iterates over a whole range, and reads `scan.limit` rows at a time.
class RowCursor {
 public:
  RowCursor(Session& session, const Scan& scan) : RowCursor(session, scan, session.read(scan)) {}
  // Starts from a first page that the caller has read together with other queries.
  RowCursor(Session& session, Scan scan, Rows first_page)
      : session_(&session), scan_(std::move(scan)), page_(std::move(first_page)) {}

  // Returns null at the end. The row is valid until the next call.
  const Row* next() {
    if (next_ == scan_.limit) {
      const Row& last = page_.back();
      (scan_.is_descending ? scan_.range.to : scan_.range.from) = excluding(
          {last.begin() + scan_.range.prefix.size(), last.begin() + scan_.table->key_size});
      page_ = session_->read(scan_);
      next_ = 0;
    }
    return next_ < page_.size() ? &page_[next_++] : nullptr;
  }

 private:
  Session* session_;
  Scan scan_;
  Rows page_;
  std::size_t next_ = 0;
};

// With kSnapshot, all queries of a session see the same state. With kLatest, a query may see newer
// commits than the one before it.
enum class ReadMode : std::uint8_t { kLatest, kSnapshot };

class Engine : public Placement {
 public:
  // The id is random. It and the number of shards are fixed when the store is created.
  virtual std::uint64_t store_id() const = 0;
  virtual std::size_t shards() const = 0;

  // These two never block. Their answers change when a database is added or a shard moves.
  virtual std::size_t databases() const = 0;
  virtual std::size_t database_of(Shard shard) const = 0;

  virtual std::unique_ptr<Session> read(Shard shard, ReadMode mode) = 0;
  virtual std::unique_ptr<Transaction> write(Shard shard) = 0;
  // Returns the head of each shard in that database.
  virtual std::vector<ShardHead> heads(std::size_t database) = 0;

  // Fails if the store is in an older format that this process was not asked to upgrade. Only its
  // orders, its feed and its heads can then be read.
  virtual Result<> check_format() const { return {}; }
};

std::vector<Shard> shards_in(const Engine& engine, std::size_t database);
// Checks whether each database answers. `addresses` has one entry for each database.
std::vector<DatabaseState> states_of(Engine& engine, const std::vector<std::string>& addresses);

// Runs `work` on one thread for each database, including databases that are added later. Destroying
// the returned thread stops and joins them all.
std::jthread run_for_each_database(const Engine& engine,
                                   std::function<void(std::size_t, const std::stop_token&)> work);

inline constexpr std::size_t kDefaultShards = 16;
// Throws if the user has given a number of shards that differs from the stored one.
void check_shard_count(std::size_t stored, std::optional<std::size_t> given);

}  // namespace orderbase::sharded
