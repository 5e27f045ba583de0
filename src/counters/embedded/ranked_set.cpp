#include "counters/embedded/ranked_set.h"

#include <utility>

namespace orderbase::counters::embedded {
namespace {

constexpr NodeId kRoot = 0;
constexpr char kLeaf = 'l';
constexpr char kInner = 'i';
constexpr int kNumberBytes = 5;
constexpr std::size_t kFewestSlotsToSplit = 4;

std::string node_key(Id board, NodeId id) {
  return numbered(nodes_prefix(board), id, kNumberBytes);
}

// Iterates over a leaf's entries or an inner node's children. A child's key is a lower bound for
// its entries, except that the first child's key is ignored.
class SlotCursor {
 public:
  explicit SlotCursor(std::string_view node)
      : node_(node), trailer_(node.starts_with(kInner) ? 2 * kNumberBytes : 0) {
    if (!node.starts_with(kLeaf) && !node.starts_with(kInner))
      throw MalformedBytes("a node of a board is missing");
    next();
  }

  bool valid() const { return start_ < node_.size(); }
  bool is_child() const { return trailer_ > 0; }
  std::size_t start() const { return start_; }
  std::size_t end() const { return end_; }
  std::string_view key() const { return key_; }
  NodeId child() const { return number_at(end_ - trailer_); }
  std::uint64_t count() const { return is_child() ? number_at(end_ - kNumberBytes) : 1; }

  void next() {
    start_ = end_;
    if (!valid()) return;
    ByteReader in(node_.substr(start_));
    key_ = in.sized();
    in.raw(trailer_);
    end_ = node_.size() - in.rest().size();
  }

  // Moves to the child that `entry` belongs under, or to its position in a leaf.
  template <typename Passed>
  void seek(std::string_view entry, const Passed& passed) {
    if (!is_child()) {
      for (; valid() && key() < entry; next()) passed(*this);
      return;
    }
    SlotCursor after = *this;
    for (after.next(); after.valid() && after.key() <= entry; after.next()) {
      passed(*this);
      *this = after;
    }
  }

  void seek(std::string_view entry) {
    seek(entry, [](const SlotCursor& /*passed*/) {});
  }

 private:
  std::uint64_t number_at(std::size_t offset) const {
    return ByteReader(node_.substr(offset)).fixed(kNumberBytes);
  }

  std::string_view node_;
  std::size_t trailer_;
  std::size_t start_ = 1;
  std::size_t end_ = 1;
  std::string_view key_;
};

std::string entry_slot(std::string_view entry) {
  std::string bytes;
  ByteWriter(bytes).sized(entry);
  return bytes;
}

std::string child_slot(std::string_view first, NodeId id, std::uint64_t count) {
  return numbered(numbered(entry_slot(first), id, kNumberBytes), count, kNumberBytes);
}

void set_count(std::string& node, const SlotCursor& slot, std::uint64_t count) {
  numbered("", count, kNumberBytes).copy(&node[slot.end() - kNumberBytes], kNumberBytes);
}

std::uint64_t count_in(std::string_view node) {
  std::uint64_t count = 0;
  for (SlotCursor slot(node); slot.valid(); slot.next()) count += slot.count();
  return count;
}

}  // namespace

std::uint64_t RankedSet::below(std::string_view bound) {
  std::uint64_t count = 0;
  for (NodeId id = kRoot;;) {
    SlotCursor slot(node(id));
    slot.seek(bound, [&count](const SlotCursor& passed) { count += passed.count(); });
    if (!slot.is_child()) return count;
    id = slot.child();
  }
}

std::vector<std::string_view> RankedSet::slice(std::uint64_t first, std::size_t count) {
  std::vector<std::string_view> entries;
  collect(kRoot, first, count, entries);
  return entries;
}

std::string_view RankedSet::node(NodeId id) {
  const auto [found, is_new] = nodes_.try_emplace(id);
  if (is_new) found->second = state_->read(node_key(board_, id));
  return found->second;
}

void RankedSet::collect(NodeId id, std::uint64_t skip, std::size_t count,
                        std::vector<std::string_view>& entries) {
  for (SlotCursor slot(node(id)); slot.valid() && entries.size() < count; slot.next()) {
    if (skip >= slot.count()) {
      skip -= slot.count();
    } else if (slot.is_child()) {
      collect(slot.child(), std::exchange(skip, 0), count, entries);
    } else {
      entries.push_back(slot.key());
    }
  }
}

void RankedSetWriter::insert(std::string_view entry) {
  std::string& root = state_->edit(node_key(board_, kRoot));
  if (root.empty()) root = kLeaf;
  const std::optional<Sibling> upper = insert_under(root, entry);
  if (!upper) return;
  const std::uint64_t count = count_in(root);
  const NodeId lower = add_node(std::move(root));
  root = kInner + child_slot("", lower, count) + child_slot(upper->first, upper->id, upper->count);
}

void RankedSetWriter::erase(std::string_view entry) {
  erase_under(state_->edit(node_key(board_, kRoot)), entry);
}

std::optional<RankedSetWriter::Sibling> RankedSetWriter::insert_under(std::string& node,
                                                                      std::string_view entry) {
  SlotCursor slot(node);
  slot.seek(entry);
  if (!slot.is_child()) {
    node.insert(slot.start(), entry_slot(entry));
    return split_if_full(node);
  }
  const auto upper = insert_under(state_->edit(node_key(board_, slot.child())), entry);
  set_count(node, slot, slot.count() + 1 - (upper ? upper->count : 0));
  if (!upper) return std::nullopt;
  node.insert(slot.end(), child_slot(upper->first, upper->id, upper->count));
  return split_if_full(node);
}

std::optional<RankedSetWriter::Sibling> RankedSetWriter::split_if_full(std::string& node) {
  if (node.size() <= (node.front() == kLeaf ? 1 : 2) * leaf_bytes_) return std::nullopt;
  std::vector<SlotCursor> slots;
  for (SlotCursor slot(node); slot.valid(); slot.next()) slots.push_back(slot);
  if (slots.size() < kFewestSlotsToSplit) return std::nullopt;
  const SlotCursor& middle = slots[slots.size() / 2];
  std::string upper = node.front() + node.substr(middle.start());
  Sibling sibling{.first = std::string(middle.key()), .count = count_in(upper)};
  sibling.id = add_node(std::move(upper));
  node.resize(middle.start());
  return sibling;
}

void RankedSetWriter::erase_under(std::string& node, std::string_view entry) {
  SlotCursor slot(node);
  slot.seek(entry);
  if (slot.is_child()) {
    erase_under(state_->edit(node_key(board_, slot.child())), entry);
  } else if (!slot.valid() || slot.key() != entry) {
    throw MalformedBytes("the index of a board lacks one of its members");
  }
  if (slot.count() > 1) return set_count(node, slot, slot.count() - 1);
  node.erase(slot.start(), slot.end() - slot.start());
  if (node.size() == 1) node.clear();
}

NodeId RankedSetWriter::add_node(std::string node) {
  state_->active().bytes += 2 * leaf_bytes_;  // the size that it may grow to in place
  state_->put(node_key(board_, next_node_), std::move(node));
  return next_node_++;
}

}  // namespace orderbase::counters::embedded
