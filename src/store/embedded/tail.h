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
#include "store/embedded/block_pool.h"
#include "store/embedded/keys.h"

namespace orderbase::embedded {

// Orders changes in time: a reader with a stamp sees the changes at or below it. Each tail counts
// from zero.
using Stamp = std::uint32_t;

// The changes to derived tables that are not in RocksDB yet. It is a hash table, where a memtable
// is a skip list: inserts are cheap, and the keys are sorted once, at the end.
//
// One thread adds and undoes. Any thread may read meanwhile, without a lock.
class Tail {
 public:
  // What a key's changes come to. A value that is replaced by nothing is erased.
  struct Value {
    std::string bytes;
    bool replaces = false;  // else the bytes go after whatever the key held before this tail
  };

  // What it has of a key: a hint, which a rollback leaves as it is.
  struct Holding {
    std::uint16_t appends = 0;  // since the last replacement; it wraps around
    bool is_whole = false;      // nothing older counts
  };

  Tail(std::size_t expected_bytes, std::shared_ptr<BlockPool> pool);
  Tail(const Tail&) = delete;
  Tail& operator=(const Tail&) = delete;
  ~Tail();

  Holding add(Table table, std::string_view key, std::string_view bytes, bool replaces,
              Stamp stamp);
  // These start to fetch what add() will need for a key: its bucket, and a while later the key in
  // it.
  void prefetch_bucket(Table table, std::string_view key) const;
  void prefetch_key(Table table, std::string_view key) const;
  Value read(Table table, std::string_view key, Stamp stamp) const;

  // Changes can be taken back until a reader has their stamp.
  std::size_t savepoint() const { return undo_.size(); }
  void roll_back(std::size_t savepoint);
  void forget_savepoints() { undo_.clear(); }

  std::size_t used_bytes() const { return used_bytes_; }

  // For a tail that takes no more changes.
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
  // For each bucket, a bit for each of its keys. Most keys are new, and this tells so without
  // following the bucket's chain through memory.
  ZeroedArray<std::uint16_t> marks_;
  std::shared_ptr<BlockPool> pool_;
  std::vector<BlockPool::Block> blocks_;
  char* free_ = nullptr;
  std::size_t free_bytes_ = 0;
  std::size_t block_bytes_;
  std::size_t used_bytes_ = 0;
  std::array<std::vector<SortableKey>, kStoredTables> keys_;
  std::vector<Key*> undo_;
};

}  // namespace orderbase::embedded
