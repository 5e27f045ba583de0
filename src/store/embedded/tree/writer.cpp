#include "store/embedded/tree/writer.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <stdexcept>

#include "base/log.h"
#include "store/embedded/tree/reader.h"
#include "store/embedded/tree/summary.h"

namespace orderbase::embedded {
namespace {

constexpr std::size_t kOverflowGrowthShare = 4;
constexpr std::size_t kMinOverflowRoom = 64;

std::vector<Child> only(Child child) {
  std::vector<Child> children;
  children.push_back(std::move(child));
  return children;
}

std::string describe_tree(std::string_view root) {
  if (root == kExpiryRootKey) return "the index of expiries";
  return (root.starts_with(kTagRootPrefix) ? "the index of tag " : "the index of party ") +
         excerpt(tree_name(root));
}

// Splits into the fewest parts of at most `most` elements, all of about the same size.
template <typename T>
std::vector<std::span<const T>> split_evenly(std::span<const T> all, std::size_t most) {
  const std::size_t count = (all.size() + most - 1) / most;
  std::vector<std::span<const T>> parts;
  parts.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    parts.emplace_back(all.begin() + all.size() * i / count,
                       all.begin() + all.size() * (i + 1) / count);
  }
  return parts;
}

}  // namespace

TreeWriter::TreeWriter(Tables& tables, TreeShape shape, std::uint64_t next_node_id)
    : tables_(tables), shape_(shape), next_node_id_(next_node_id), random_(next_node_id) {}

void TreeWriter::add(const std::string& root, std::string_view run) {
  if (!should_inspect_root(tables_.append(Table::kParties, root, run))) return;
  const std::size_t savepoint = tables_.savepoint();
  try {
    consolidate_root_if_due(root);
  } catch (const std::runtime_error& damage) {
    tables_.roll_back(savepoint);
    // Logs at powers of two, because a busy party would flood the log.
    if (std::has_single_bit(++failed_consolidations_)) {
      log_warning(describe_tree(root) + " needs a rebuild: " + damage.what());
    }
  }
}

// Decides whether to read a root to see if it is due for consolidation. If the root was last
// consolidated in this memtable, the memtable knows how many runs it has. Counting them for other
// roots would cost a read or memory for each party, so those are sampled at random: every half
// buffer on average, and less often for a root's first append in this memtable, which is all that
// most buyers get.
bool TreeWriter::should_inspect_root(IndexMemtable::KeyStats root) {
  const std::size_t buffer = shape_.buffer_entries;
  if (root.is_whole) return root.appends % buffer == 0;
  return random_() % ((root.appends == 1 ? 2 * buffer : buffer / 2) + 1) == 0;
}

void TreeWriter::consolidate_root_if_due(const std::string& root) {
  const std::string_view tree = tree_name(root);
  Node node = Node::decode(tables_.pending().read(Table::kParties, root));
  if (node.buffered_entries < room_in(node.children_bytes)) return;
  std::vector<BuiltNode> built = consolidate(tree, std::move(node), 0);
  while (built.size() > 1) built = build_inner_nodes(tree, store(tree, std::move(built)));
  if (built.empty()) return tables_.erase(Table::kParties, root);
  tables_.put(Table::kParties, root, built.front().bytes);
}

std::vector<TreeWriter::BuiltNode> TreeWriter::consolidate(std::string_view tree, Node node,
                                                           std::size_t depth) {
  if (node.is_leaf()) return build_leaves(node.live_entries());
  // Evenly spread changes fill all buffers at once, and one write would then rewrite the whole
  // tree. So only one more child is consolidated than these entries fill, and the others wait.
  const std::size_t most_consolidated = node.entries.size() / shape_.buffer_entries + 1;
  std::size_t full = 0;
  std::vector<Child> children;
  for (std::size_t i = 0; i < node.children.size(); ++i) {
    const std::span<const Entry> entries = node.entries_for(i);
    std::uint64_t& room = node.children[i].room;
    if (entries.size() >= room && ++full > most_consolidated) room = entries.size() + 1;
    std::ranges::move(push_down(tree, std::move(node.children[i]), entries, depth + 1),
                      std::back_inserter(children));
  }
  return build_inner_nodes(tree, children);
}

// Moves entries into a child, and returns the children that replace it: several after a split, and
// none if it has become empty.
std::vector<Child> TreeWriter::push_down(std::string_view tree, Child child,
                                         std::span<const Entry> entries, std::size_t depth) {
  if (entries.empty()) return only(std::move(child));
  if (entries.size() < child.room) {
    std::string run;
    append_run(run, entries);
    tables_.append(Table::kParties, node_key(tree, child.node_id), run);
    child.room -= entries.size();
  } else {
    Node node = Subtrees(tables_.pending(), tree).load(child, depth);
    node.overlay(entries);
    std::vector<BuiltNode> built = consolidate(tree, std::move(node), depth);
    if (built.empty()) {
      erase_node(tree, child);
      return {};
    }
    child.room = built.front().child.room;
    if (built.size() > 1) {
      built.front().child = std::move(child);
      return store(tree, std::move(built));
    }
    tables_.put(Table::kParties, node_key(tree, child.node_id), built.front().bytes);
  }
  add_to_summary(tree, child, entries);
  if (!child.summary || !child.summary->empty()) return only(std::move(child));
  // It may never get enough changes again to be consolidated.
  erase_subtree(tree, child, depth);
  return {};
}

void TreeWriter::erase_subtree(std::string_view tree, const Child& child, std::size_t depth) {
  const Node node = Subtrees(tables_.pending(), tree).load(child, depth);
  for (const Child& below : node.children) erase_subtree(tree, below, depth + 1);
  erase_node(tree, child);
}

void TreeWriter::erase_node(std::string_view tree, const Child& child) {
  tables_.erase(Table::kParties, node_key(tree, child.node_id));
  if (child.has_overflow()) tables_.erase(Table::kParties, overflow_key(tree, child.node_id));
}

std::vector<TreeWriter::BuiltNode> TreeWriter::build_leaves(std::span<const Entry> entries) const {
  std::vector<BuiltNode> built;
  for (const std::span<const Entry> part : split_evenly(entries, shape_.leaf_entries)) {
    BuiltNode& node = built.emplace_back();
    append_run(node.bytes, part);
    node.child = {.first = part.front().key, .room = room_in(0)};
    if (part.size() < entries.size()) node.aggregates = add_up("", part);
  }
  return built;
}

std::vector<TreeWriter::BuiltNode> TreeWriter::build_inner_nodes(
    std::string_view tree, std::span<const Child> children) const {
  std::vector<BuiltNode> built;
  for (const std::span<const Child> part : split_evenly(children, shape_.fanout)) {
    BuiltNode& node = built.emplace_back();
    node.bytes = encode_children(part);
    node.child = {.first = part.front().first, .room = room_in(node.bytes.size())};
    if (part.size() < children.size())
      node.aggregates = Subtrees(tables_.pending(), tree).aggregates_of(part);
  }
  return built;
}

std::vector<Child> TreeWriter::store(std::string_view tree, std::vector<BuiltNode> built) {
  std::vector<Child> children;
  children.reserve(built.size());
  for (BuiltNode& node : built) {
    if (node.child.node_id == 0) node.child.node_id = next_node_id_++;
    tables_.put(Table::kParties, node_key(tree, node.child.node_id), node.bytes);
    summarize(tree, node.child, node.aggregates);
    children.push_back(std::move(node.child));
  }
  return children;
}

void TreeWriter::summarize(std::string_view tree, Child& child,
                           const std::optional<std::string>& aggregates) {
  std::string overflow;
  child.summary.reset();
  if (aggregates && aggregates->size() <= shape_.summary_bytes) {
    SplitSummary split =
        split_summary(*aggregates, commonest_symbols(*aggregates, shape_.named_symbols));
    child.summary = std::move(split.summary);
    overflow = std::move(split.overflow);
  }
  if (!overflow.empty() || child.has_overflow())
    tables_.put(Table::kParties, overflow_key(tree, child.node_id), overflow);
  child.overflow_room =
      overflow.empty() ? 0 : overflow.size() / kOverflowGrowthShare + kMinOverflowRoom;
}

// Changes are appended to the overflow summary, which needs no read. It is added up again once it
// has grown by a quarter.
void TreeWriter::add_to_summary(std::string_view tree, Child& child,
                                std::span<const Entry> entries) {
  if (!child.summary) return;
  const SplitSummary change = split_summary(add_up("", entries), symbols_in(*child.summary));
  std::string summary = merged(*child.summary, change.summary);
  const bool overflow_is_full =
      !change.overflow.empty() && change.overflow.size() >= child.overflow_room;
  if (overflow_is_full || summary.size() > shape_.summary_bytes) {
    const Subtrees subtrees(tables_.pending(), tree);
    return summarize(tree, child, subtrees.aggregates_of({&child, 1}, entries));
  }
  child.summary = std::move(summary);
  if (change.overflow.empty()) return;
  tables_.append(Table::kParties, overflow_key(tree, child.node_id), change.overflow);
  child.overflow_room -= change.overflow.size();
}

// A node with large summaries costs more to rewrite, so it buffers more entries first.
std::size_t TreeWriter::room_in(std::size_t children_bytes) const {
  constexpr std::size_t kBytesRewrittenPerEntry = 128;
  return std::max(shape_.buffer_entries, children_bytes / kBytesRewrittenPerEntry);
}

}  // namespace orderbase::embedded
