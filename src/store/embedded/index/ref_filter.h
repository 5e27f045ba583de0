#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <future>
#include <string_view>
#include <thread>

#include "base/zeroed_array.h"
#include "store/embedded/table/tables.h"

namespace orderbase::embedded {

// A Bloom filter over all ref keys. Nearly every create has a new ref. Learning that here takes one
// memory access, while RocksDB would check a filter for each of its runs.
//
// It has a fixed size and is loaded in the background. While it is loading, or once it is overfull,
// it only saves fewer lookups. Safe from any thread.
class RefFilter {
 public:
  // `tables` must hold every ref from before the filter was made.
  RefFilter(std::size_t bytes, std::shared_future<StoredTables> tables);

  // Adds a key, and returns whether it may have been there before.
  bool test_and_add(std::string_view ref_key);
  // Whether it probably has the key. While the filter is loading, this can miss a stored key.
  bool has_seen(std::string_view ref_key) const;
  void prefetch(std::string_view ref_key) const {
    __builtin_prefetch(&words_[word_of(hash_of(ref_key))]);
  }

 private:
  std::size_t word_of(std::uint64_t hash) const { return (hash >> 32) * word_count_ >> 32; }
  bool set_bits(std::string_view ref_key);
  void load(const StoredTables& tables, const std::stop_token& stop);

  std::size_t word_count_;
  ZeroedArray<std::atomic<std::uint64_t>> words_;
  std::atomic<bool> loaded_ = false;
  std::jthread loader_;
};

}  // namespace orderbase::embedded
