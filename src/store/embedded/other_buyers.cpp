#include "store/embedded/other_buyers.h"

#include <algorithm>
#include <utility>

#include "store/embedded/keys.h"

namespace orderbase::embedded {

// Opening a cursor costs more than a seek, so one passes through all the refs in their order.
std::vector<OtherBuyer> read_other_buyers(const View& view, std::span<const RefKey> keys) {
  std::vector<std::pair<std::string, std::size_t>> prefixes;
  prefixes.reserve(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i)
    prefixes.emplace_back(ref_prefix(view.ref_seed, keys[i].ref), i);
  std::ranges::sort(prefixes);

  std::vector<OtherBuyer> others;
  kv::Cursor stored = view.tables.stored().scan(Table::kRefs, {});
  for (const auto& [prefix, index] : prefixes) {
    if (stored.valid() && stored.key() < prefix) stored.seek(prefix);
    const bool is_stored = stored.valid() && stored.key().starts_with(prefix);
    if (!is_stored && view.tables.read_unflushed(Table::kRefGroups, prefix).empty()) continue;

    const RefKey& key = keys[index];
    if (view.find_by_ref(key.ref, key.buyer, key.seller)) continue;
    if (std::optional<Record> other = view.find_by_ref_and_seller(key.ref, key.seller))
      others.push_back({index, other->order.id, std::move(other->order.buyer)});
  }
  return others;
}

}  // namespace orderbase::embedded
