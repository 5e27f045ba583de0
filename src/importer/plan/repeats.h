#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_set>
#include <vector>

#include "base/result.h"
#include "importer/input/temporary_file.h"

namespace orderbase::importer {

// Finds the hashes that occur more than once in a long stream. It sorts them into buckets that
// overflow into temporary files, and only ever loads one: memory is a sixteenth of a byte a hash.
class RepeatFinder {
 public:
  using Hashes = std::unordered_set<std::uint64_t>;

  explicit RepeatFinder(std::size_t bucket_capacity = 8192) : bucket_capacity_(bucket_capacity) {}

  Result<> add(std::uint64_t hash);

  // Nothing if there are more than `most`.
  Result<std::optional<Hashes>> finish(std::size_t most) &&;

 private:
  struct Bucket {
    std::vector<std::uint64_t> hashes;
    File overflow;
    std::size_t overflowed = 0;

    Result<> spill();
    Result<std::vector<std::uint64_t>> take_all();
  };

  std::size_t bucket_capacity_;
  std::array<Bucket, 128> buckets_;
};

}  // namespace orderbase::importer
