#include "importer/survey/shared_refs.h"

#include <algorithm>

#include "base/text.h"

namespace orderbase::importer {
namespace {

// The entries all have one order number. If a single file gives it two buyers, the number is shared
// on purpose, and there is no clash.
std::optional<std::pair<SharedRefs::Entry, SharedRefs::Entry>> clash_among(
    std::span<SharedRefs::Entry> entries) {
  if (entries.front().buyer == entries.back().buyer) return std::nullopt;
  std::ranges::stable_sort(entries, {}, &SharedRefs::Entry::file);
  std::optional<std::pair<SharedRefs::Entry, SharedRefs::Entry>> clash;
  for (std::size_t i = 1; i < entries.size(); ++i) {
    if (entries[i].buyer == entries[i - 1].buyer) continue;
    if (entries[i].file == entries[i - 1].file) return std::nullopt;
    if (!clash) clash.emplace(entries[i - 1], entries[i]);
  }
  return clash;
}

}  // namespace

SharedRefs::Entry SharedRefs::entry_of(const RowSet& order, const ReadSpec& spec) const {
  const auto hash_of_party = [&](Field field) {
    const std::string_view cell = spec.mapping.cell(order.rows, field);
    return hash_of(cell.empty() ? spec.mapping.origin(field).fallback : cell);
  };
  const std::uint64_t buyer = hash_of_party(order.swapped ? Field::kSeller : Field::kBuyer);
  const std::uint64_t seller = hash_of_party(order.swapped ? Field::kBuyer : Field::kSeller);
  return {hash_of(order.ref, is_per_seller_ ? seller : 0),
          static_cast<std::uint32_t>(is_per_seller_ ? buyer : buyer + 3 * seller),
          static_cast<std::uint32_t>(spec.file_index)};
}

Result<> SharedRefs::add(std::span<const Entry> entries) {
  const std::scoped_lock lock(mutex_);
  for (const Entry& entry : entries) TRY(buckets_.add(entry.number, entry));
  return {};
}

Result<std::optional<std::pair<SharedRefs::Entry, SharedRefs::Entry>>> SharedRefs::find(
    const std::vector<bool>& exempt) {
  for (std::size_t bucket = 0; bucket < HashBuckets<Entry>::kCount; ++bucket) {
    std::vector<Entry> entries = TRY(buckets_.take_sorted(bucket));
    std::erase_if(entries, [&](const Entry& entry) { return exempt[entry.file]; });
    for (auto first = entries.begin(); first != entries.end();) {
      const auto end = std::find_if(
          first, entries.end(), [&](const Entry& entry) { return entry.number != first->number; });
      if (auto clash = clash_among({first, end})) return clash;
      first = end;
    }
  }
  return std::nullopt;
}

}  // namespace orderbase::importer
