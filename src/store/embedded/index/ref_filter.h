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

// A Bloom filter over all ref keys and their prefixes. Nearly every create has a new ref. Learning
// that here takes one memory access, while RocksDB would check a filter for each of its runs, or
// for a prefix read a block of each.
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
  // False only if no order has a ref with this prefix, whoever its parties are.
  bool may_have_prefix(std::string_view prefix) const;
  void prefetch(std::string_view ref_key) const;

 private:
  // All bits of a key or a prefix are in one word, so that a test is one memory access.
  struct Bits {
    std::size_t word;
    std::uint64_t mask;
  };

  Bits bits_of(std::string_view bytes, int count) const;
  bool has(Bits bits) const;
  // Returns whether they were set already.
  bool set(Bits bits);
  // Returns whether the key's own bits were set already.
  bool add(std::string_view ref_key);
  void load(const StoredTables& tables, const std::stop_token& stop);

  std::size_t word_count_;
  ZeroedArray<std::atomic<std::uint64_t>> words_;
  std::atomic<bool> loaded_ = false;
  std::jthread loader_;
};

}  // namespace orderbase::embedded
