#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kv/database.h"
#include "store/embedded/keys.h"
#include "store/embedded/table/memtable.h"

// This folder owns the index's storage: plain keys and values, in three layers. These are the
// active memtable, a full one that is being flushed, and files in RocksDB. A missing key reads as
// an empty value.
//
// One thread changes the tables, a background thread flushes them, and any thread reads a
// TablesView. A crash loses the memtables, which the store then derives from the log again.
namespace orderbase::embedded {

// The layer in RocksDB, as of one flush.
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

// A snapshot of all three layers. Safe from any thread. Reads throw kv::Failure.
class TablesView {
 public:
  explicit TablesView(StoredTables stored) : stored_(std::move(stored)) {}

  const StoredTables& stored() const { return stored_; }

  std::string read(Table table, std::string_view key) const;
  // Reads only the memtables. The key must be one that is only ever appended to.
  std::string read_unflushed(Table table, std::string_view key) const;
  // Visits the parties' roots in a range, in order, for as long as the visitor returns true. A root
  // may be empty. The view must be one from Tables::view().
  void scan_roots(const kv::Range& range,
                  const std::function<bool(std::string_view key, std::string root)>& visit) const;

 private:
  friend class Tables;
  IndexMemtable::Value read_memtables(Table table, std::string_view key) const;

  StoredTables stored_;
  std::shared_ptr<IndexMemtable> flushing_;
  std::shared_ptr<IndexMemtable> active_;
  Stamp stamp_ = 0;
};

// Changes one generation of the tables. Only one thread at a time may use it.
class Tables {
 public:
  Tables(kv::Database& db, std::uint64_t generation, std::size_t memtable_bytes);

  static void drop_generations_except(kv::Database& db, std::uint64_t generation);

  // A live view with every change so far, for the changing thread only.
  const TablesView& pending() const { return pending_; }
  // A snapshot for other threads, which will not see later changes. It ends all savepoints.
  TablesView view();

  void put(Table table, std::string_view key, std::string_view value);
  IndexMemtable::KeyStats append(Table table, std::string_view key, std::string_view bytes);
  void erase(Table table, std::string_view key) { put(table, key, {}); }

  std::size_t savepoint() const { return pending_.active_->savepoint(); }
  void roll_back(std::size_t savepoint) { pending_.active_->roll_back(savepoint); }
  void forget_savepoints() { pending_.active_->forget_savepoints(); }

  const IndexMemtable& memtable() const { return *pending_.active_; }
  std::size_t memtable_bytes() const { return pending_.active_->used_bytes(); }
  // The memtables that have been flushed, but that readers still hold.
  std::size_t retained_bytes() const;
  // Includes those, the memtable that is being flushed, and spare blocks.
  std::size_t memory_bytes() const;
  void release_spare_memory() { pool_->release(); }
  // Waits for the previous flush, and starts to write the active memtable to RocksDB atomically. It
  // ends all savepoints.
  std::shared_future<StoredTables> start_flush(std::size_t next_memtable_bytes);
  // Frees a memtable whose flush has finished. Throws if the flush failed.
  void collect_flush();
  // Takes a new RocksDB snapshot, because an old one stops compactions from freeing space.
  void renew_snapshot();

 private:
  Stamp stamp_for_change();
  void finish_flush();

  std::shared_ptr<BlockPool> pool_ = std::make_shared<BlockPool>();
  TablesView pending_;
  bool has_been_viewed_ = false;  // whether view() was called at the current stamp
  std::shared_future<StoredTables> flush_;
  std::vector<std::pair<std::weak_ptr<IndexMemtable>, std::size_t>> flushed_;  // with their bytes
};

}  // namespace orderbase::embedded
