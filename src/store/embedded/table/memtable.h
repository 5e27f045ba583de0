#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/zeroed_array.h"
#include "store/embedded/keys.h"
#include "store/embedded/table/block_pool.h"
#include "store/embedded/table/sorted_keys.h"

namespace orderbase::embedded {

// The changes to the index that are not in RocksDB yet. Unlike RocksDB's skip list it is a hash
// table, so inserts are cheap and the keys are sorted only once, at the flush.
//
// One thread adds and rolls back. Any thread may read meanwhile, without a lock.
class IndexMemtable {
 public:
  // The net effect of a key's changes. An empty replacement erases the key.
  struct Value {
    std::string bytes;
    bool replaces = false;  // if false, the bytes are appended to the older layers' value
  };

  // Only a hint, because a rollback does not correct it.
  struct KeyStats {
    std::uint16_t appends = 0;  // since the last replacement; it wraps around
    bool is_whole = false;      // the key was replaced here, so older layers do not matter
  };

  IndexMemtable(std::size_t expected_bytes, std::shared_ptr<BlockPool> pool);
  IndexMemtable(const IndexMemtable&) = delete;
  IndexMemtable& operator=(const IndexMemtable&) = delete;
  ~IndexMemtable();

  KeyStats add(Table table, std::string_view key, std::string_view bytes, bool replaces,
               Stamp stamp);
  // These prefetch what add() will need: first the key's bucket, and a little later its first key.
  void prefetch_bucket(Table table, std::string_view key) const;
  void prefetch_key(Table table, std::string_view key) const;
  Value read(Table table, std::string_view key, Stamp stamp) const;
  // The keys of the parties' roots, as SortedKeys::sorted() describes.
  std::shared_ptr<const SortedKeys::List> roots(Stamp stamp) { return roots_.sorted(stamp); }

  // Changes can be rolled back until a reader has their stamp.
  std::size_t savepoint() const { return undo_.size(); }
  void roll_back(std::size_t savepoint);
  void forget_savepoints() { undo_.clear(); }

  std::size_t used_bytes() const { return used_bytes_; }

  // The memtable must take no more changes.
  void for_each_sorted(Table table,
                       const std::function<void(std::string_view key, const Value&)>& visit);

 private:
  struct Change;
  struct Key;

  // The first bytes of a key, so that sorting seldom has to follow the pointer.
  struct SortableKey {
    std::array<std::uint64_t, 2> prefix;
    const Key* key;
  };

  static void prefetch_changes(std::span<const SortableKey> keys);
  static void fill(Value& value, const Key& key, Stamp stamp);
  std::uint64_t hash_in(Table table, std::string_view key) const;
  Key* find(std::size_t bucket, Table table, std::string_view key) const;
  Key* insert(std::size_t bucket, Table table, std::string_view key);
  template <typename Header>
  Header* allocate(std::string_view trailing_bytes);

  std::uint64_t seed_;
  std::size_t bucket_count_;
  ZeroedArray<std::atomic<Key*>> buckets_;
  // A 16-bit Bloom filter for each bucket. Most keys are new, and this shows it without walking the
  // bucket's chain.
  ZeroedArray<std::uint16_t> bucket_filters_;
  std::shared_ptr<BlockPool> pool_;
  std::vector<BlockPool::Block> blocks_;
  char* free_ = nullptr;
  std::size_t free_bytes_ = 0;
  std::size_t block_bytes_;
  std::size_t used_bytes_ = 0;
  std::array<std::vector<SortableKey>, kStoredTables> keys_;
  SortedKeys roots_;
  std::vector<Key*> undo_;
};

}  // namespace orderbase::embedded
