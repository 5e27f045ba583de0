#include "store/embedded/tree/reader.h"

#include <algorithm>
#include <limits>
#include <span>

namespace orderbase::embedded {
namespace {

constexpr Timestamp kEarliest = std::numeric_limits<Timestamp>::min();
constexpr Timestamp kLatest = std::numeric_limits<Timestamp>::max();

// The keys that a subtree can hold.
struct KeyRange {
  EntryKey from{Section::kList, kEarliest};
  EntryKey to{Section::kHolds, kLatest};
};

// A subtree's summary, with the entries that its ancestors have buffered for it.
struct SummarizedSubtree {
  const Subtrees& subtrees;
  const Child& child;
  std::string_view summary;
  std::span<const Entry> above;

  template <typename Visitor>
  void aggregate(const EntryQuery& query, SymbolDetail symbol_detail, const Visitor& visit) const {
    const CategoryFilter& filter = query.categories;
    const bool accepts_catch_all =
        symbol_detail == SymbolDetail::kCatchAllIsEnough && filter.symbols.tokens().empty();
    bool matches_catch_all = false;
    const auto consider = [&](const Aggregate& aggregate) {
      const Category category = Category::decode(aggregate.category);
      if (section_of(category.role) != query.section) return;
      if (category.is_catch_all() && !accepts_catch_all) {
        matches_catch_all |= filter.matches_but_for_symbol(category);
      } else if (filter.matches(category)) {
        visit(aggregate);
      }
    };
    for_each_aggregate(summary, consider);
    if (matches_catch_all && !names_all(filter.symbols))
      for_each_aggregate(subtrees.overflow_of(child), consider);
    for (const Entry& entry : above) consider(aggregate_of(entry));
  }

  std::uint64_t count(const EntryQuery& query) const {
    std::uint64_t total = 0;
    aggregate(query, SymbolDetail::kCatchAllIsEnough,
              [&total](const Aggregate& aggregate) { total += aggregate.count; });
    return total;
  }

  bool needs_overflow_for(const TokenSet& symbols) const {
    return child.has_overflow() && !symbols.tokens().empty() && !names_all(symbols);
  }

 private:
  bool names_all(const TokenSet& symbols) const {
    return !symbols.tokens().empty() &&
           std::ranges::includes(symbols_in(summary), symbols.tokens());
  }
};

// One pass over the subtrees that a query touches.
struct Walk {
  const Subtrees& subtrees;
  const EntryQuery& query;
  Direction direction;
  // Called for a subtree that lies wholly in the query's range. Returns true if its summary was
  // enough, so that it need not be read.
  std::function<bool(const SummarizedSubtree&)> use_summary;
  const std::function<bool(const Entry&)>& visit;

  // Returns false once the visitor has asked to stop.
  bool through(const Node& node, const KeyRange& range, std::size_t depth) const {
    if (node.is_leaf()) return through_leaf(node);
    for (std::size_t step = 0; step < node.children.size(); ++step) {
      const std::size_t index = in_direction(step, node.children.size());
      const Child& child = node.children[index];
      const KeyRange part{
          index == 0 ? range.from : child.first,
          index + 1 == node.children.size() ? range.to : node.children[index + 1].first};
      const std::span<const Entry> above = node.entries_for(index);
      if (!touches(part) || answered_by_summary(child, above, part)) continue;
      Node below = subtrees.load(child, depth + 1);
      below.overlay(above);
      if (!through(below, part, depth + 1)) return false;
    }
    return true;
  }

 private:
  std::size_t in_direction(std::size_t step, std::size_t size) const {
    return direction == Direction::kOldestFirst ? step : size - 1 - step;
  }

  bool through_leaf(const Node& leaf) const {
    for (std::size_t step = 0; step < leaf.entries.size(); ++step) {
      const std::size_t index = in_direction(step, leaf.entries.size());
      const Entry& entry = leaf.entries[index];
      if (leaf.is_live(index) && wants(entry) && !visit(entry)) return false;
    }
    return true;
  }

  bool wants(const Entry& entry) const {
    return entry.key.section == query.section && (!query.from || entry.key >= *query.from) &&
           (!query.to || entry.key < *query.to) &&
           query.categories.matches(Category::decode(entry.category)) &&
           (!query.wants_entry || query.wants_entry(entry));
  }

  bool touches(const KeyRange& range) const {
    return range.to > query.from.value_or(EntryKey{query.section, kEarliest}) &&
           range.from < query.to.value_or(EntryKey{query.section, kLatest});
  }

  // The other sections can be ignored here, because their categories never match.
  bool covers(const KeyRange& range) const {
    return (!query.from || *query.from <= range.from) && (!query.to || range.to <= *query.to);
  }

  bool answered_by_summary(const Child& child, std::span<const Entry> above,
                           const KeyRange& range) const {
    if (!child.summary) return false;
    const SummarizedSubtree subtree{subtrees, child, *child.summary, above};
    if (covers(range) && !query.wants_entry) return use_summary(subtree);
    // A range cuts at most two subtrees on each level, and reading those is faster than reading
    // their overflow summaries.
    if (!covers(range) && subtree.needs_overflow_for(query.categories.symbols)) return false;
    return subtree.count(query) == 0;
  }
};

}  // namespace

Node Subtrees::load(const Child& child, std::size_t depth) const {
  constexpr std::size_t kMaxDepth = 64;
  if (depth > kMaxDepth) throw MalformedBytes("a tree of the index has a cycle");
  std::string bytes = tables_.read(Table::kParties, node_key(tree_, child.node_id));
  if (bytes.empty()) throw MalformedBytes("a node of the index is missing");
  return Node::decode(std::move(bytes));
}

std::string Subtrees::overflow_of(const Child& child) const {
  if (!child.has_overflow()) return "";
  std::string overflow = tables_.read(Table::kParties, overflow_key(tree_, child.node_id));
  if (overflow.empty()) throw MalformedBytes("an overflow summary is missing");
  return overflow;
}

std::optional<std::string> Subtrees::aggregates_of(std::span<const Child> children,
                                                   std::span<const Entry> entries) const {
  std::string aggregates;
  for (const Child& child : children) {
    if (!child.summary) return std::nullopt;
    aggregates.append(without_catch_alls(*child.summary)).append(overflow_of(child));
  }
  return add_up(aggregates, entries);
}

void EntryQuery::restrict_to(const TimeRange& range) {
  if (range.from) from = EntryKey{section, *range.from};
  if (range.to) to = EntryKey{section, *range.to};
}

void EntryQuery::start_after(EntryKey key, Direction direction) {
  if (direction == Direction::kNewestFirst) {
    to = std::min(key, to.value_or(key));
  } else {
    ++key.line;
    from = std::max(key, from.value_or(key));
  }
}

TreeReader::TreeReader(const TablesView& tables, std::string_view root_key)
    : TreeReader(tables, root_key, tables.read(Table::kParties, root_key)) {}

TreeReader::TreeReader(const TablesView& tables, std::string_view root_key, std::string root)
    : subtrees_(tables, tree_name(root_key)), root_(Node::decode(std::move(root))) {}

void TreeReader::aggregate(const EntryQuery& query, SymbolDetail symbol_detail,
                           const std::function<void(const Aggregate&)>& visit) const {
  const auto use_summary = [&](const SummarizedSubtree& subtree) {
    subtree.aggregate(query, symbol_detail, visit);
    return true;
  };
  const std::function<bool(const Entry&)> visit_entry = [&](const Entry& entry) {
    visit(aggregate_of(entry));
    return true;
  };
  Walk{subtrees_, query, Direction::kOldestFirst, use_summary, visit_entry}.through(root_, {}, 0);
}

std::uint64_t TreeReader::count(const EntryQuery& query) const {
  std::uint64_t total = 0;
  aggregate(query, SymbolDetail::kCatchAllIsEnough,
            [&total](const Aggregate& aggregate) { total += aggregate.count; });
  return total;
}

void TreeReader::scan(const EntryQuery& query, Direction direction, std::uint64_t skip,
                      const std::function<bool(const Entry&)>& visit) const {
  const auto skips = [&skip](std::uint64_t entries) {
    if (entries > skip) return false;
    skip -= entries;
    return true;
  };
  const auto use_summary = [&](const SummarizedSubtree& subtree) {
    return skips(subtree.count(query));
  };
  const std::function<bool(const Entry&)> visit_unskipped = [&](const Entry& entry) {
    return skips(1) || visit(entry);
  };
  Walk{subtrees_, query, direction, use_summary, visit_unskipped}.through(root_, {}, 0);
}

}  // namespace orderbase::embedded
