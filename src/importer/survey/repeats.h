#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/result.h"
#include "importer/input/temporary_file.h"

namespace orderbase::importer {

// Sorts a long stream of entries in bounded memory. It partitions them by hash into buckets that
// spill to temporary files, and loads one bucket at a time.
template <typename Entry>
class HashBuckets {
 public:
  static constexpr std::size_t kCount = 128;

  explicit HashBuckets(std::size_t capacity) : capacity_(capacity) {}

  Result<> add(std::uint64_t hash, const Entry& entry) {
    auto& [entries, overflow, overflowed] = buckets_[hash % kCount];
    entries.push_back(entry);
    if (entries.size() < capacity_) return {};
    if (!overflow) overflow = TRY(temporary_file());
    if (std::fwrite(entries.data(), sizeof(Entry), entries.size(), overflow.get()) < entries.size())
      return temporary_file_failure();
    overflowed += entries.size();
    entries.clear();
    return {};
  }

  Result<std::vector<Entry>> take_sorted(std::size_t bucket) {
    auto [all, overflow, overflowed] = std::exchange(buckets_[bucket], {});
    const std::size_t in_memory = all.size();
    all.resize(in_memory + overflowed);
    if (overflow &&
        (std::fseek(overflow.get(), 0, SEEK_SET) != 0 ||
         std::fread(&all[in_memory], sizeof(Entry), overflowed, overflow.get()) < overflowed))
      return temporary_file_failure();
    std::ranges::sort(all);
    return std::move(all);
  }

 private:
  struct Bucket {
    std::vector<Entry> entries;
    File overflow;
    std::size_t overflowed = 0;
  };

  std::size_t capacity_;
  std::array<Bucket, kCount> buckets_;
};

// Finds the hashes that occur more than once, using a sixteenth of a byte of memory for each.
class RepeatFinder {
 public:
  using Hashes = std::unordered_set<std::uint64_t>;

  explicit RepeatFinder(std::size_t bucket_capacity = 8192) : buckets_(bucket_capacity) {}

  Result<> add(std::uint64_t hash) { return buckets_.add(hash, hash); }

  // Returns nothing if more than `most` hashes repeat.
  Result<std::optional<Hashes>> finish(std::size_t most) && {
    Hashes repeated;
    for (std::size_t bucket = 0; bucket < HashBuckets<std::uint64_t>::kCount; ++bucket) {
      const std::vector<std::uint64_t> hashes = TRY(buckets_.take_sorted(bucket));
      for (std::size_t i = 1; i < hashes.size(); ++i) {
        if (hashes[i] == hashes[i - 1]) repeated.insert(hashes[i]);
        if (repeated.size() > most) return std::nullopt;
      }
    }
    return repeated;
  }

 private:
  HashBuckets<std::uint64_t> buckets_;
};

}  // namespace orderbase::importer
