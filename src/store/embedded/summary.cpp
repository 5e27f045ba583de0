#include "store/embedded/summary.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.h"
#include "store/embedded/by_kind.h"
#include "store/embedded/kind.h"

namespace orderbase::embedded {
namespace {

void add_to(Tally& total, const Tally& tally) {
  total.count = wrapping_sum(total.count, tally.count);
  total.sum += tally.sum;
}

void append_tally(std::string& tallies, const Tally& tally) {
  if (tally.count == 0) {
    if (!tally.sum.is_zero()) throw MalformedBytes("a summary has an amount without entries");
    return;
  }
  ByteWriter out(tallies);
  out.sized(tally.kind);
  out.signed_varint(tally.count);
  tally.sum.encode(out);
}

}  // namespace

Tally tally_of(const Entry& entry) {
  // Only list entries are ever removed, and they have no amount.
  if (entry.key.section == Section::kList) return {entry.kind, entry.is_removal ? -1 : 1};
  ByteReader payload(entry.payload);
  return {entry.kind, 1, Decimal::decode(payload)};
}

std::string add_up(std::string_view tallies, std::span<const Entry> entries) {
  ByKind<Tally> by_kind;
  const auto add = [&by_kind](const Tally& tally) {
    Tally& total = by_kind[tally.kind];
    total.kind = tally.kind;
    add_to(total, tally);
  };
  for_each_tally(tallies, add);
  for (const Entry& entry : entries) add(tally_of(entry));
  std::vector<const Tally*> sorted;
  sorted.reserve(by_kind.size());
  for (const auto& [kind, tally] : by_kind) sorted.push_back(&tally);
  std::ranges::sort(sorted, {}, &Tally::kind);

  std::string totals;
  for (const Tally* tally : sorted) append_tally(totals, *tally);
  return totals;
}

std::string merged(std::string_view one, std::string_view other) {
  std::string totals;
  totals.reserve(one.size() + other.size());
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
    append_tally(totals, tally);
  }
  return totals;
}

std::string without_pools(std::string_view summary) {
  std::string named;
  for_each_tally(summary, [&named](const Tally& tally) {
    if (!Kind::decode(tally.kind).is_pool()) append_tally(named, tally);
  });
  return named;
}

Symbols symbols_in(std::string_view summary) {
  Symbols symbols;
  for_each_tally(summary, [&symbols](const Tally& tally) {
    const Kind kind = Kind::decode(tally.kind);
    const auto is_its = [&kind](std::string_view seen) {
      return same_short_text(seen, kind.symbol);
    };
    if (!kind.is_pool() && std::ranges::none_of(symbols, is_its)) symbols.push_back(kind.symbol);
  });
  std::ranges::sort(symbols);
  return symbols;
}

Symbols commonest_symbols(std::string_view tallies, std::size_t most) {
  ByKind<std::pair<std::uint64_t, std::string_view>> counts;
  for_each_tally(tallies, [&counts](const Tally& tally) {
    const std::string_view symbol = Kind::decode(tally.kind).symbol;
    auto& count = counts[symbol];
    count = {count.first + tally.count, symbol};
  });
  std::vector<std::pair<std::uint64_t, std::string_view>> ranked;
  ranked.reserve(counts.size());
  for (const auto& [symbol, count] : counts) ranked.push_back(count);
  Symbols symbols(std::min(most, ranked.size()));
  std::ranges::nth_element(ranked, ranked.begin() + std::ssize(symbols), std::greater());
  for (std::size_t i = 0; i < symbols.size(); ++i) symbols[i] = ranked[i].second;
  std::ranges::sort(symbols);
  return symbols;
}

Division divide(std::string_view tallies, const Symbols& named) {
  Division division;
  std::string pools;
  for_each_tally(tallies, [&](const Tally& tally) {
    const Kind kind = Kind::decode(tally.kind);
    if (std::ranges::binary_search(named, kind.symbol))
      return append_tally(division.summary, tally);
    append_tally(division.annex, tally);
    append_tally(pools, {kind.pool(), tally.count});  // amounts of different symbols never add
  });
  if (!pools.empty()) division.summary = merged(division.summary, add_up(pools));
  return division;
}

}  // namespace orderbase::embedded
