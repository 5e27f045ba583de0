#include "store/embedded/summary.h"

#include <algorithm>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

namespace orderbase::embedded {
namespace {

class Tallies {
 public:
  void add(const Tally& tally) {
    Tally& total = by_kind_[tally.kind];
    total.kind = tally.kind;
    total.count = wrapping_sum(total.count, tally.count);
    total.sum += tally.sum;
  }

  std::string encode() const {
    std::vector<const Tally*> sorted;
    sorted.reserve(by_kind_.size());
    for (const auto& [kind, tally] : by_kind_) {
      if (tally.count != 0) sorted.push_back(&tally);
    }
    std::ranges::sort(sorted, {}, &Tally::kind);

    std::string bytes;
    ByteWriter out(bytes);
    for (const Tally* tally : sorted) {
      out.sized(tally->kind);
      out.signed_varint(tally->count);
      tally->sum.encode(out);
    }
    return bytes;
  }

 private:
  boost::unordered_flat_map<std::string_view, Tally> by_kind_;
};

}  // namespace

Tally tally_of(const Entry& entry) {
  // Only list entries are ever removed, and they have no amount.
  if (entry.key.section == Section::kList) return {entry.kind, entry.is_removal ? -1 : 1};
  ByteReader payload(entry.payload);
  return {entry.kind, 1, Decimal::decode(payload)};
}

std::optional<std::string> summarize(std::span<const Child> children,
                                     std::span<const Entry> entries, std::size_t max_bytes) {
  Tallies tallies;
  for (const Child& child : children) {
    if (!child.summary) return std::nullopt;
    for_each_tally(*child.summary, [&tallies](const Tally& tally) { tallies.add(tally); });
  }
  for (const Entry& entry : entries) tallies.add(tally_of(entry));
  std::string summary = tallies.encode();
  if (summary.size() > max_bytes) return std::nullopt;
  return summary;
}

}  // namespace orderbase::embedded
