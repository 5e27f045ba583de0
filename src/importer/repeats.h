#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <unordered_set>
#include <vector>

#include "base/result.h"

namespace orderbase::importer {

// Finds the hashes that occur more than once in a long stream. It sorts them into buckets that
// overflow into temporary files, and only ever loads one: memory is a sixteenth of a byte a hash.
class RepeatFinder {
 public:
  using Hashes = std::unordered_set<std::uint64_t>;

  explicit RepeatFinder(std::size_t bucket_capacity = 4096) : bucket_capacity_(bucket_capacity) {}

  Result<> add(std::uint64_t hash, std::uint64_t weight);

  // Nothing if the weights of all their occurrences add up to more than `max_weight`.
  Result<std::optional<Hashes>> finish(std::uint64_t max_weight) &&;

 private:
  struct Entry {
    std::uint64_t hash;
    std::uint64_t weight;
  };

  struct CloseFile {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  struct Bucket {
    std::vector<Entry> entries;
    std::unique_ptr<std::FILE, CloseFile> overflow;
    std::size_t overflowed = 0;

    Result<> spill();
    Result<std::vector<Entry>> take_all();
  };

  std::size_t bucket_capacity_;
  std::array<Bucket, 256> buckets_;
};

}  // namespace orderbase::importer
