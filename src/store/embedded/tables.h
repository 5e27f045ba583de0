#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <future>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kv/database.h"
#include "store/embedded/keys.h"
#include "store/embedded/tail.h"

// The derived tables as plain keys and values, in three layers: the tail that takes changes, the
// full one that is being flushed, and RocksDB. Nothing here is synced or logged, because the log
// can give it all again. A missing key reads as an empty value.
namespace orderbase::embedded {

// The layer in RocksDB, as one flush left it.
struct StoredTables {
  kv::Database* db;
  std::array<kv::Family, kStoredTables> families;
  kv::Snapshot snapshot;

  const kv::Family& family(Table table) const {
    return families.at(static_cast<std::size_t>(table));
  }
  std::string read(Table table, std::string_view key) const;
  kv::Cursor scan(Table table, kv::Range range) const;
};

// The tables at one moment. Safe from any thread. Reads throw kv::Failure.
class TablesView {
 public:
  explicit TablesView(StoredTables stored) : stored_(std::move(stored)) {}

  const StoredTables& stored() const { return stored_; }

  std::string read(Table table, std::string_view key) const;
  // What the tails hold for a key that is only ever appended to.
  std::string read_unflushed(Table table, std::string_view key) const;

 private:
  friend class Tables;
  Tail::Value read_tails(Table table, std::string_view key) const;

  StoredTables stored_;
  std::shared_ptr<Tail> flushing_;
  std::shared_ptr<Tail> active_;
  Stamp stamp_ = 0;
};

// Changes one generation of the tables. For one thread at a time.
class Tables {
 public:
  Tables(kv::Database& db, std::uint64_t generation, std::size_t tail_bytes);

  static void drop_generations_except(kv::Database& db, std::uint64_t generation);

  // With every change so far, for this thread.
  const TablesView& pending() const { return pending_; }
  // The same for other threads, which will not see later changes. Ends all savepoints.
  TablesView view();

  void put(Table table, std::string_view key, std::string_view value);
  Tail::Holding append(Table table, std::string_view key, std::string_view bytes);
  void erase(Table table, std::string_view key) { put(table, key, {}); }

  std::size_t savepoint() const { return pending_.active_->savepoint(); }
  void roll_back(std::size_t savepoint) { pending_.active_->roll_back(savepoint); }
  void forget_savepoints() { pending_.active_->forget_savepoints(); }

  const Tail& tail() const { return *pending_.active_; }
  std::size_t tail_bytes() const { return pending_.active_->used_bytes(); }
  // With the tail that is being flushed, and what is kept for the next.
  std::size_t memory_bytes() const;
  void release_spare_memory() { pool_->release(); }
  // Starts to write the tail to RocksDB, all or nothing, after waiting for the flush before it.
  // Ends all savepoints.
  std::shared_future<StoredTables> start_flush(std::size_t next_tail_bytes);
  // Lets go of a tail that has been flushed. Throws if its flush failed.
  void collect_flush();
  // An old snapshot would keep on disk all that others in the database have removed since.
  void renew_snapshot();

 private:
  Stamp stamp_for_change();
  void finish_flush();

  std::shared_ptr<BlockPool> pool_ = std::make_shared<BlockPool>();
  TablesView pending_;
  bool has_been_viewed_ = false;  // at the present stamp
  std::shared_future<StoredTables> flush_;
};

}  // namespace orderbase::embedded
