#include "store/embedded/tree/summary.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.h"
#include "store/embedded/tree/category.h"
#include "store/embedded/tree/category_map.h"

namespace orderbase::embedded {
namespace {

void add_to(Aggregate& total, const Aggregate& aggregate) {
  total.count = wrapping_sum(total.count, aggregate.count);
  total.sum += aggregate.sum;
}

void append_aggregate(std::string& aggregates, const Aggregate& aggregate) {
  if (aggregate.count == 0) {
    if (aggregate.sum.is_zero()) return;
    // The release of a hold changes a sum and no count.
    if (!aggregate.category.starts_with(static_cast<char>(Role::kHold)))
      throw MalformedBytes("a summary has an amount without entries");
  }
  ByteWriter out(aggregates);
  out.sized(aggregate.category);
  out.signed_varint(aggregate.count);
  aggregate.sum.encode(out);
}

}  // namespace

Aggregate aggregate_of(const Entry& entry) {
  if (entry.key.section == Section::kList) return {entry.category, entry.is_removal ? -1 : 1};
  ByteReader payload(entry.payload);
  if (entry.is_removal) return {entry.category, -1, -Decimal::decode(payload)};
  return {entry.category, 1, Decimal::decode(payload)};
}

std::string add_up(std::string_view aggregates, std::span<const Entry> entries) {
  CategoryMap<Aggregate> by_category;
  const auto add = [&by_category](const Aggregate& aggregate) {
    Aggregate& total = by_category[aggregate.category];
    total.category = aggregate.category;
    add_to(total, aggregate);
  };
  for_each_aggregate(aggregates, add);
  for (const Entry& entry : entries) add(aggregate_of(entry));
  std::vector<const Aggregate*> sorted;
  sorted.reserve(by_category.size());
  for (const auto& [category, aggregate] : by_category) sorted.push_back(&aggregate);
  std::ranges::sort(sorted, {}, &Aggregate::category);

  std::string totals;
  for (const Aggregate* aggregate : sorted) append_aggregate(totals, *aggregate);
  return totals;
}

std::string merged(std::string_view one, std::string_view other) {
  std::string totals;
  totals.reserve(one.size() + other.size());
  ByteReader left(one);
  ByteReader right(other);
  std::optional<std::string_view> category_before;
  while (!left.at_end() || !right.at_end()) {
    int order = left.at_end() ? 1 : -1;
    if (!left.at_end() && !right.at_end())
      order = ByteReader(left).sized().compare(ByteReader(right).sized());
    Aggregate aggregate = read_aggregate(order <= 0 ? left : right);
    if (order == 0) add_to(aggregate, read_aggregate(right));
    if (category_before >= aggregate.category)
      throw MalformedBytes("the categories of a summary are out of order");
    category_before = aggregate.category;
    append_aggregate(totals, aggregate);
  }
  return totals;
}

std::string without_catch_alls(std::string_view summary) {
  std::string named;
  for_each_aggregate(summary, [&named](const Aggregate& aggregate) {
    if (!Category::decode(aggregate.category).is_catch_all()) append_aggregate(named, aggregate);
  });
  return named;
}

Symbols symbols_in(std::string_view summary) {
  Symbols symbols;
  for_each_aggregate(summary, [&symbols](const Aggregate& aggregate) {
    const Category category = Category::decode(aggregate.category);
    const auto is_its = [&category](std::string_view seen) {
      return same_short_text(seen, category.symbol);
    };
    if (!category.is_catch_all() && std::ranges::none_of(symbols, is_its))
      symbols.push_back(category.symbol);
  });
  std::ranges::sort(symbols);
  return symbols;
}

Symbols commonest_symbols(std::string_view aggregates, std::size_t most) {
  CategoryMap<std::pair<std::uint64_t, std::string_view>> counts;
  for_each_aggregate(aggregates, [&counts](const Aggregate& aggregate) {
    const std::string_view symbol = Category::decode(aggregate.category).symbol;
    auto& count = counts[symbol];
    count = {count.first + aggregate.count, symbol};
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

SplitSummary split_summary(std::string_view aggregates, const Symbols& named) {
  SplitSummary split;
  std::string catch_alls;
  for_each_aggregate(aggregates, [&](const Aggregate& aggregate) {
    const Category category = Category::decode(aggregate.category);
    if (std::ranges::binary_search(named, category.symbol))
      return append_aggregate(split.summary, aggregate);
    append_aggregate(split.overflow, aggregate);
    // A catch-all has no sum, because its symbols differ.
    append_aggregate(catch_alls, {category.catch_all(), aggregate.count});
  });
  if (!catch_alls.empty()) split.summary = merged(split.summary, add_up(catch_alls));
  return split;
}

}  // namespace orderbase::embedded
