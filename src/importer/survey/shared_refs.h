#pragma once

#include <compare>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "importer/fold/row_set.h"
#include "importer/survey/repeats.h"

namespace orderbase::importer {

// Finds an order number that two files of an import give to different buyers.
class SharedRefs {
 public:
  struct Entry {
    std::uint64_t number = 0;  // `number` and `buyer` are hashes
    std::uint32_t buyer = 0;
    std::uint32_t file = 0;

    auto operator<=>(const Entry&) const = default;
  };

  // If only some files name sellers, `is_per_seller` is false, and numbers are compared across
  // sellers.
  explicit SharedRefs(bool is_per_seller) : is_per_seller_(is_per_seller) {}

  Entry entry_of(const RowSet& order, const ReadSpec& spec) const;
  // Thread-safe.
  Result<> add(std::span<const Entry> entries);

  // Returns the first pair that clashes, leaving out the files for which `exempt` is true.
  Result<std::optional<std::pair<Entry, Entry>>> find(const std::vector<bool>& exempt);

 private:
  bool is_per_seller_;
  std::mutex mutex_;
  HashBuckets<Entry> buckets_{2048};
};

}  // namespace orderbase::importer
