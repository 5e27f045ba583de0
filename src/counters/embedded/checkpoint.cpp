#include <algorithm>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "counters/embedded/maintenance.h"
#include "kv/local_writer.h"
#include "kv/sums.h"

namespace orderbase::counters::embedded {
namespace {

// The samples of one member, or of a whole counter, sorted by time.
struct Series {
  Id counter;
  std::string_view member;
  std::span<const Sample> samples;
};

// Returns the series in key order. They point into sorted copies, which are put in `samples`.
std::vector<Series> sorted_series(const Memtable& memtable, Samples& samples) {
  std::vector<Series> all;
  for (const auto& [name, delta] : memtable.deltas) {
    all.push_back({delta.head.id, "", delta.all});
    for (const auto& [member, own] : delta.members) all.push_back({delta.head.id, member, own});
  }
  std::ranges::sort(all, {}, [](const Series& one) { return std::tie(one.counter, one.member); });
  std::size_t count = 0;
  for (const Series& series : all) count += series.samples.size();
  samples.reserve(count);
  for (Series& series : all) {
    const auto copy = samples.insert(samples.end(), series.samples.begin(), series.samples.end());
    std::ranges::sort(copy, samples.end(), {}, &Sample::second);
    series.samples = {copy, samples.end()};
  }
  return all;
}

// The part of a series that falls in one chunk of a tier.
struct ChunkPart {
  std::int64_t chunk;
  const Series* series;
  std::span<const Sample> samples;
};

std::vector<ChunkPart> parts_in(Tier tier, std::int64_t floor, const std::vector<Series>& all) {
  const Timestamp chunk_width = kTierWidths[tier] * kChunkBuckets;
  std::vector<ChunkPart> parts;
  for (const Series& series : all) {
    auto first =
        std::ranges::lower_bound(series.samples, floor * kTierWidths[tier], {}, &Sample::second);
    while (first != series.samples.end()) {
      const std::int64_t chunk = first->second / chunk_width;
      const auto end = std::ranges::lower_bound(first, series.samples.end(),
                                                (chunk + 1) * chunk_width, {}, &Sample::second);
      parts.push_back({chunk, &series, {first, end}});
      first = end;
    }
  }
  if (!std::ranges::is_sorted(parts, {}, &ChunkPart::chunk))
    std::ranges::stable_sort(parts, {}, &ChunkPart::chunk);
  return parts;
}

kv::SortedFile write_cells(const Families& families, const Memtable& memtable,
                           const Floors& floors) {
  Samples samples;
  const std::vector<Series> all = sorted_series(memtable, samples);
  kv::SortedFile file = families.db->local().new_sorted_file(families.cells);
  kv::Sums sums;
  for (Tier tier = 0; tier < kTierWidths.size(); ++tier) {
    for (const ChunkPart& part : parts_in(tier, floors[tier], all)) {
      sums.clear();
      for (const Sample& sample : part.samples)
        sums.add(sample.second / kTierWidths[tier] % kChunkBuckets, sample.by);
      file.append(cells_key(tier, part.chunk, part.series->counter, part.series->member),
                  sums.encoded());
    }
  }
  return file;
}

kv::SortedFile write_records(const Families& families, const Memtable& memtable) {
  kv::SortedFile file = families.db->local().new_sorted_file(families.records);
  for (const auto& [key, value] : memtable.records)
    value.empty() ? file.erase(key) : file.put(key, value);
  return file;
}

}  // namespace

void write_checkpoint(const Families& families, const Memtable& memtable, const Floors& floors) {
  std::vector<kv::SortedFile> files;
  files.push_back(write_records(families, memtable));
  if (!memtable.deltas.empty()) files.push_back(write_cells(families, memtable, floors));
  families.db->local().ingest(files);
}

}  // namespace orderbase::counters::embedded
