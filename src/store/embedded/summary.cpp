#include "store/embedded/summary.h"

#include <algorithm>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

namespace orderbase::embedded {
namespace {

void add_to(Tally& total, const Tally& tally) {
  total.count = wrapping_sum(total.count, tally.count);
  total.sum += tally.sum;
}

void append_tally(ByteWriter& out, const Tally& tally) {
  out.sized(tally.kind);
  out.signed_varint(tally.count);
  tally.sum.encode(out);
}

std::string summary_of(std::span<const Entry> entries) {
  boost::unordered_flat_map<std::string_view, Tally> by_kind;
  for (const Entry& entry : entries)
    add_to(by_kind.try_emplace(entry.kind, Tally{entry.kind}).first->second, tally_of(entry));
  std::vector<const Tally*> sorted;
  sorted.reserve(by_kind.size());
  for (const auto& [kind, tally] : by_kind) sorted.push_back(&tally);
  std::ranges::sort(sorted, {}, &Tally::kind);

  std::string summary;
  ByteWriter out(summary);
  for (const Tally* tally : sorted) append_tally(out, *tally);
  return summary;
}

enum class EmptyTallies : std::uint8_t { kKept, kDropped };

// Both are in order of kind. A trader's have thousands of kinds, too many to sort at each change.
std::string merged(std::string_view one, std::string_view other, EmptyTallies empty) {
  std::string summary;
  summary.reserve(one.size() + other.size());
  ByteWriter out(summary);
  ByteReader left(one);
  ByteReader right(other);
  std::optional<std::string_view> kind_before;
  while (!left.at_end() || !right.at_end()) {
    int order = left.at_end() ? 1 : -1;
    if (!left.at_end() && !right.at_end())
      order = ByteReader(left).sized().compare(ByteReader(right).sized());
    Tally tally = read_tally(order <= 0 ? left : right);
    if (order == 0) add_to(tally, read_tally(right));
    if (kind_before >= tally.kind) throw MalformedBytes("the kinds of a summary are out of order");
    kind_before = tally.kind;
    if (tally.count != 0 || empty == EmptyTallies::kKept) append_tally(out, tally);
  }
  return summary;
}

std::string summary_of(std::span<const Child> children) {
  if (children.size() <= 1) return children.empty() ? "" : children.front().summary.value();
  const std::size_t half = children.size() / 2;
  return merged(summary_of(children.first(half)), summary_of(children.subspan(half)),
                EmptyTallies::kKept);
}

}  // namespace

Tally tally_of(const Entry& entry) {
  // Only list entries are ever removed, and they have no amount.
  if (entry.key.section == Section::kList) return {entry.kind, entry.is_removal ? -1 : 1};
  ByteReader payload(entry.payload);
  return {entry.kind, 1, Decimal::decode(payload)};
}

std::optional<std::string> summarize(std::span<const Child> children,
                                     std::span<const Entry> entries, std::size_t max_bytes) {
  if (std::ranges::any_of(children, [](const Child& child) { return !child.summary; }))
    return std::nullopt;
  std::string summary = merged(summary_of(children), summary_of(entries), EmptyTallies::kDropped);
  if (summary.size() > max_bytes) return std::nullopt;
  return summary;
}

}  // namespace orderbase::embedded
