#include "importer/plan/repeats.h"

namespace orderbase::importer {

Result<std::optional<RepeatFinder::Hashes>> RepeatFinder::finish(std::size_t most) && {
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

}  // namespace orderbase::importer
