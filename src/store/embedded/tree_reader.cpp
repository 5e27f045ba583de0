#include "store/embedded/tree_reader.h"

#include <algorithm>
#include <limits>
#include <span>

namespace orderbase::embedded {
namespace {

constexpr std::size_t kMaxDepth = 64;
constexpr Timestamp kEarliest = std::numeric_limits<Timestamp>::min();
constexpr Timestamp kLatest = std::numeric_limits<Timestamp>::max();

// The keys that a subtree can hold.
struct KeyRange {
  EntryKey from{Section::kList, kEarliest};
  EntryKey to{Section::kLedger, kLatest};
};

std::uint64_t count_wanted(const Selection& selection, std::string_view summary,
                           std::span<const Entry> above) {
  std::int64_t wanted = 0;
  for_each_tally(summary, [&](const Tally& tally) {
    if (selection.wants_kind(tally.kind)) wanted += tally.count;
  });
  for (const Entry& entry : above) {
    if (selection.wants_kind(entry.kind)) wanted += entry.is_removal ? -1 : 1;
  }
  return wanted;
}

// One pass over the subtrees that a selection touches.
struct Walk {
  const TreeReader& tree;
  const Selection& selection;
  Direction direction;
  // Offered a subtree that lies wholly in the selection's range, with the entries above that
  // belong to it. Returns whether that makes reading it needless.
  std::function<bool(std::string_view summary, std::span<const Entry> above)> absorb;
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
      Node below = tree.load(child, depth + 1);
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
           (!selection.to || entry.key < *selection.to) && selection.wants_kind(entry.kind) &&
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
    if (covers(range) && !selection.wants_entry && absorb(*child.summary, above)) return true;
    return count_wanted(selection, *child.summary, above) == 0;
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
    : tables_(tables), party_(party), root_(Node::decode(std::move(root))) {}

Node TreeReader::load(const Child& child, std::size_t depth) const {
  return load_node(tables_, party_, child, depth);
}

void TreeReader::tally(const Selection& selection,
                       const std::function<void(const Tally&)>& visit) const {
  const auto visit_wanted = [&](const Tally& tally) {
    if (selection.wants_kind(tally.kind)) visit(tally);
  };
  const auto absorb = [&](std::string_view summary, std::span<const Entry> above) {
    for_each_tally(summary, visit_wanted);
    for (const Entry& entry : above) visit_wanted(tally_of(entry));
    return true;
  };
  const std::function<bool(const Entry&)> visit_entry = [&](const Entry& entry) {
    visit(tally_of(entry));
    return true;
  };
  Walk{*this, selection, Direction::kOldestFirst, absorb, visit_entry}.through(root_, {}, 0);
}

std::uint64_t TreeReader::count(const Selection& selection) const {
  std::uint64_t total = 0;
  const auto absorb = [&](std::string_view summary, std::span<const Entry> above) {
    total += count_wanted(selection, summary, above);
    return true;
  };
  const std::function<bool(const Entry&)> count_entry = [&total](const Entry&) {
    ++total;
    return true;
  };
  Walk{*this, selection, Direction::kOldestFirst, absorb, count_entry}.through(root_, {}, 0);
  return total;
}

void TreeReader::scan(const Selection& selection, Direction direction, std::uint64_t skip,
                      const std::function<bool(const Entry&)>& visit) const {
  const auto skips = [&skip](std::uint64_t entries) {
    if (entries > skip) return false;
    skip -= entries;
    return true;
  };
  const auto absorb = [&](std::string_view summary, std::span<const Entry> above) {
    return skip > 0 && skips(count_wanted(selection, summary, above));
  };
  const std::function<bool(const Entry&)> visit_unskipped = [&](const Entry& entry) {
    return skips(1) || visit(entry);
  };
  Walk{*this, selection, direction, absorb, visit_unskipped}.through(root_, {}, 0);
}

Node load_node(const TablesView& tables, std::string_view party, const Child& child,
               std::size_t depth) {
  if (depth > kMaxDepth) throw MalformedBytes("a party's tree has a cycle");
  std::string bytes = tables.read(Table::kParties, node_key(party, child.node_id));
  if (bytes.empty()) throw MalformedBytes("a node of a party's tree is missing");
  return Node::decode(std::move(bytes));
}

}  // namespace orderbase::embedded
