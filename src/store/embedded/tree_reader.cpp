#include "store/embedded/tree_reader.h"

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
  EntryKey to{Section::kLedger, kLatest};
};

// A subtree that has a summary, with the entries above that belong to it.
struct Summarized {
  const Subtrees& subtrees;
  const Child& child;
  std::string_view summary;
  std::span<const Entry> above;

  template <typename Visitor>
  void tally(const Selection& selection, Pools pools, const Visitor& visit) const {
    const KindFilter& filter = selection.kinds;
    const bool takes_pools = pools == Pools::kAllowed && filter.symbols.tokens().empty();
    bool is_in_a_pool = false;
    const auto offer = [&](const Tally& tally) {
      const Kind kind = Kind::decode(tally.kind);
      if ((kind.role == Role::kLedger) != (selection.section == Section::kLedger)) return;
      if (kind.is_pool() && !takes_pools) {
        is_in_a_pool |= filter.matches_but_for_symbol(kind);
      } else if (filter.matches(kind)) {
        visit(tally);
      }
    };
    for_each_tally(summary, offer);
    if (is_in_a_pool && !names_all(filter.symbols)) for_each_tally(subtrees.annex_of(child), offer);
    for (const Entry& entry : above) offer(tally_of(entry));
  }

  std::uint64_t count(const Selection& selection) const {
    std::uint64_t total = 0;
    tally(selection, Pools::kAllowed, [&total](const Tally& tally) { total += tally.count; });
    return total;
  }

  bool needs_annex_for(const TokenSet& symbols) const {
    return child.has_annex() && !symbols.tokens().empty() && !names_all(symbols);
  }

 private:
  bool names_all(const TokenSet& symbols) const {
    return !symbols.tokens().empty() &&
           std::ranges::includes(symbols_in(summary), symbols.tokens());
  }
};

// One pass over the subtrees that a selection touches.
struct Walk {
  const Subtrees& subtrees;
  const Selection& selection;
  Direction direction;
  // Offered a subtree that lies wholly in the selection's range. Returns whether reading it has
  // become needless.
  std::function<bool(const Summarized&)> absorb;
  const std::function<bool(const Entry&)>& visit;

  // Returns false once the visitor has had enough.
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
      if (leaf.stands(index) && wants(entry) && !visit(entry)) return false;
    }
    return true;
  }

  bool wants(const Entry& entry) const {
    return entry.key.section == selection.section &&
           (!selection.from || entry.key >= *selection.from) &&
           (!selection.to || entry.key < *selection.to) &&
           selection.kinds.matches(Kind::decode(entry.kind)) &&
           (!selection.wants_entry || selection.wants_entry(entry));
  }

  bool touches(const KeyRange& range) const {
    return range.to > selection.from.value_or(EntryKey{selection.section, kEarliest}) &&
           range.from < selection.to.value_or(EntryKey{selection.section, kLatest});
  }

  // The other section does not matter here, because its kinds are never wanted.
  bool covers(const KeyRange& range) const {
    return (!selection.from || *selection.from <= range.from) &&
           (!selection.to || range.to <= *selection.to);
  }

  bool answered_by_summary(const Child& child, std::span<const Entry> above,
                           const KeyRange& range) const {
    if (!child.summary) return false;
    const Summarized subtree{subtrees, child, *child.summary, above};
    if (covers(range) && !selection.wants_entry) return absorb(subtree);
    // A range ends in at most two subtrees a level, which are quicker to read than their annexes.
    if (!covers(range) && subtree.needs_annex_for(selection.kinds.symbols)) return false;
    return subtree.count(selection) == 0;
  }
};

}  // namespace

void Selection::restrict_to(const TimeRange& range) {
  if (range.from) from = EntryKey{section, *range.from};
  if (range.to) to = EntryKey{section, *range.to};
}

void Selection::start_after(EntryKey key, Direction direction) {
  if (direction == Direction::kNewestFirst) {
    to = std::min(key, to.value_or(key));
  } else {
    ++key.step;
    from = std::max(key, from.value_or(key));
  }
}

TreeReader::TreeReader(const TablesView& tables, std::string_view party)
    : TreeReader(tables, party, tables.read(Table::kParties, root_key(party))) {}

TreeReader::TreeReader(const TablesView& tables, std::string_view party, std::string root)
    : subtrees_(tables, party), root_(Node::decode(std::move(root))) {}

void TreeReader::tally(const Selection& selection, Pools pools,
                       const std::function<void(const Tally&)>& visit) const {
  const auto absorb = [&](const Summarized& subtree) {
    subtree.tally(selection, pools, visit);
    return true;
  };
  const std::function<bool(const Entry&)> visit_entry = [&](const Entry& entry) {
    visit(tally_of(entry));
    return true;
  };
  Walk{subtrees_, selection, Direction::kOldestFirst, absorb, visit_entry}.through(root_, {}, 0);
}

std::uint64_t TreeReader::count(const Selection& selection) const {
  std::uint64_t total = 0;
  tally(selection, Pools::kAllowed, [&total](const Tally& tally) { total += tally.count; });
  return total;
}

void TreeReader::scan(const Selection& selection, Direction direction, std::uint64_t skip,
                      const std::function<bool(const Entry&)>& visit) const {
  const auto skips = [&skip](std::uint64_t entries) {
    if (entries > skip) return false;
    skip -= entries;
    return true;
  };
  const auto absorb = [&](const Summarized& subtree) { return skips(subtree.count(selection)); };
  const std::function<bool(const Entry&)> visit_unskipped = [&](const Entry& entry) {
    return skips(1) || visit(entry);
  };
  Walk{subtrees_, selection, direction, absorb, visit_unskipped}.through(root_, {}, 0);
}

}  // namespace orderbase::embedded
