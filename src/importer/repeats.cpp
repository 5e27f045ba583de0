#include "importer/repeats.h"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

namespace orderbase::importer {
namespace {

Error temporary_file_failure() {
  return {ErrorCode::kUnavailable,
          "a temporary file failed: " + std::generic_category().message(errno)};
}

}  // namespace

Result<> RepeatFinder::add(std::uint64_t hash, std::uint64_t weight) {
  Bucket& bucket = buckets_[hash % buckets_.size()];
  bucket.entries.push_back({hash, weight});
  if (bucket.entries.size() == bucket_capacity_) return bucket.spill();
  return {};
}

Result<std::optional<RepeatFinder::Hashes>> RepeatFinder::finish(std::uint64_t max_weight) && {
  Hashes repeated;
  std::uint64_t weight = 0;
  for (Bucket& bucket : buckets_) {
    std::vector<Entry> entries = TRY(bucket.take_all());
    std::ranges::sort(entries, {}, &Entry::hash);
    for (std::size_t i = 1; i < entries.size(); ++i) {
      if (entries[i].hash != entries[i - 1].hash) continue;
      if (repeated.insert(entries[i].hash).second) weight += entries[i - 1].weight;
      weight += entries[i].weight;
      if (weight > max_weight) return std::nullopt;
    }
  }
  return repeated;
}

Result<> RepeatFinder::Bucket::spill() {
  if (!overflow) overflow.reset(std::tmpfile());
  if (!overflow ||
      std::fwrite(entries.data(), sizeof(Entry), entries.size(), overflow.get()) < entries.size()) {
    return temporary_file_failure();
  }
  overflowed += entries.size();
  entries.clear();
  return {};
}

Result<std::vector<RepeatFinder::Entry>> RepeatFinder::Bucket::take_all() {
  std::vector<Entry> all = std::exchange(entries, {});
  if (!overflow) return all;
  const std::size_t in_memory = all.size();
  all.resize(in_memory + overflowed);
  if (std::fseek(overflow.get(), 0, SEEK_SET) != 0 ||
      std::fread(&all[in_memory], sizeof(Entry), overflowed, overflow.get()) < overflowed) {
    return temporary_file_failure();
  }
  overflow.reset();
  return all;
}

}  // namespace orderbase::importer
