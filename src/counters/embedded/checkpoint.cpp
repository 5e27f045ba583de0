#include "counters/embedded/checkpoint.h"

#include <algorithm>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "kv/sums.h"

namespace orderbase::counters::embedded {
namespace {

// The ticks of one member, or of a whole counter, by time.
struct Series {
  Id counter;
  std::string_view member;
  std::span<const Tick> ticks;
};

// Sorted as their keys are within a chunk. `ticks` gets the copies that they point into.
std::vector<Series> sorted_series(const Layer& layer, Ticks& ticks) {
  std::vector<Series> all;
  for (const auto& [name, tally] : layer.tallies) {
    all.push_back({tally.head.id, "", tally.all});
    for (const auto& [member, own] : tally.members) all.push_back({tally.head.id, member, own});
  }
  std::ranges::sort(all, {}, [](const Series& one) { return std::tie(one.counter, one.member); });
  std::size_t count = 0;
  for (const Series& series : all) count += series.ticks.size();
  ticks.reserve(count);
  for (Series& series : all) {
    const auto copy = ticks.insert(ticks.end(), series.ticks.begin(), series.ticks.end());
    std::ranges::sort(copy, ticks.end(), {}, &Tick::second);
    series.ticks = {copy, ticks.end()};
  }
  return all;
}

// The part of a series that falls in one chunk of a tier.
struct Piece {
  std::int64_t chunk;
  const Series* series;
  std::span<const Tick> ticks;
};

std::vector<Piece> pieces_in(Tier tier, std::int64_t floor, const std::vector<Series>& all) {
  const Timestamp chunk_width = kTierWidths[tier] * kChunkBuckets;
  std::vector<Piece> pieces;
  for (const Series& series : all) {
    auto first =
        std::ranges::lower_bound(series.ticks, floor * kTierWidths[tier], {}, &Tick::second);
    while (first != series.ticks.end()) {
      const std::int64_t chunk = first->second / chunk_width;
      const auto end = std::ranges::lower_bound(first, series.ticks.end(),
                                                (chunk + 1) * chunk_width, {}, &Tick::second);
      pieces.push_back({chunk, &series, {first, end}});
      first = end;
    }
  }
  if (!std::ranges::is_sorted(pieces, {}, &Piece::chunk))
    std::ranges::stable_sort(pieces, {}, &Piece::chunk);
  return pieces;
}

kv::SortedFile write_cells(const Families& families, const Layer& layer, const Floors& floors) {
  Ticks ticks;
  const std::vector<Series> all = sorted_series(layer, ticks);
  kv::SortedFile file = families.db->new_sorted_file(families.cells);
  kv::Sums sums;
  for (Tier tier = 0; tier < kTierWidths.size(); ++tier) {
    for (const Piece& piece : pieces_in(tier, floors[tier], all)) {
      sums.clear();
      for (const Tick& tick : piece.ticks)
        sums.add(tick.second / kTierWidths[tier] % kChunkBuckets, tick.by);
      file.append(cells_key(tier, piece.chunk, piece.series->counter, piece.series->member),
                  sums.encoded());
    }
  }
  return file;
}

kv::SortedFile write_records(const Families& families, const Layer& layer) {
  kv::SortedFile file = families.db->new_sorted_file(families.records);
  for (const auto& [key, value] : layer.records)
    value.empty() ? file.erase(key) : file.put(key, value);
  return file;
}

}  // namespace

void write_checkpoint(const Families& families, const Layer& layer, const Floors& floors) {
  std::vector<kv::SortedFile> files;
  files.push_back(write_records(families, layer));
  if (!layer.tallies.empty()) files.push_back(write_cells(families, layer, floors));
  families.db->ingest(files);
}

}  // namespace orderbase::counters::embedded
