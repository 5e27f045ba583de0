#include "importer/plan/repeats.h"

#include <algorithm>
#include <utility>

namespace orderbase::importer {

Result<> RepeatFinder::add(std::uint64_t hash) {
  Bucket& bucket = buckets_[hash % buckets_.size()];
  bucket.hashes.push_back(hash);
  if (bucket.hashes.size() == bucket_capacity_) return bucket.spill();
  return {};
}

Result<std::optional<RepeatFinder::Hashes>> RepeatFinder::finish(std::size_t most) && {
  Hashes repeated;
  for (Bucket& bucket : buckets_) {
    std::vector<std::uint64_t> hashes = TRY(bucket.take_all());
    std::ranges::sort(hashes);
    for (std::size_t i = 1; i < hashes.size(); ++i) {
      if (hashes[i] == hashes[i - 1]) repeated.insert(hashes[i]);
      if (repeated.size() > most) return std::nullopt;
    }
  }
  return repeated;
}

Result<> RepeatFinder::Bucket::spill() {
  if (!overflow) overflow = TRY(temporary_file());
  if (std::fwrite(hashes.data(), sizeof(hashes[0]), hashes.size(), overflow.get()) <
      hashes.size()) {
    return temporary_file_failure();
  }
  overflowed += hashes.size();
  hashes.clear();
  return {};
}

Result<std::vector<std::uint64_t>> RepeatFinder::Bucket::take_all() {
  std::vector<std::uint64_t> all = std::exchange(hashes, {});
  if (!overflow) return all;
  const std::size_t in_memory = all.size();
  all.resize(in_memory + overflowed);
  if (std::fseek(overflow.get(), 0, SEEK_SET) != 0 ||
      std::fread(&all[in_memory], sizeof(all[0]), overflowed, overflow.get()) < overflowed) {
    return temporary_file_failure();
  }
  overflow.reset();
  return all;
}

}  // namespace orderbase::importer
