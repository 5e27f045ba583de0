#include "store/embedded/tree_writer.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <stdexcept>

#include "base/log.h"
#include "store/embedded/subtrees.h"
#include "store/embedded/summary.h"

namespace orderbase::embedded {
namespace {

constexpr std::size_t kAnnexGrowthShare = 4;
constexpr std::size_t kLeastAnnexRoom = 64;

std::vector<Child> only(Child child) {
  std::vector<Child> children;
  children.push_back(std::move(child));
  return children;
}

// Splits into as few parts of at most `most` as will do, of even size.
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
    : tables_(tables), shape_(shape), next_node_id_(next_node_id), dice_(next_node_id) {}

void TreeWriter::add(std::string_view party, const std::string& root, std::string_view run) {
  if (!is_worth_a_look(tables_.append(Table::kParties, root, run))) return;
  const std::size_t savepoint = tables_.savepoint();
  try {
    fold_root_if_due(party, root);
  } catch (const std::runtime_error& damage) {
    tables_.roll_back(savepoint);
    // Ever more seldom, because a busy party would flood the log.
    if (std::has_single_bit(++failed_folds_)) {
      log_warning("the index of party " + excerpt(party) + " needs a rebuild: " + damage.what());
    }
  }
}

// The tail counts the runs of a root that was folded in it. To count those of the others would take
// a read or memory for each party, so they are looked at by chance: after half a buffer's worth on
// average, and more seldom where a run is the only one of late, as most buyers' are.
bool TreeWriter::is_worth_a_look(Tail::Holding root) {
  const std::size_t buffer = shape_.buffer_entries;
  if (root.is_whole) return root.appends % buffer == 0;
  return dice_() % ((root.appends == 1 ? 2 * buffer : buffer / 2) + 1) == 0;
}

void TreeWriter::fold_root_if_due(std::string_view party, const std::string& root) {
  Node node = Node::decode(tables_.pending().read(Table::kParties, root));
  if (node.unfolded_entries < room_in(node.folded_bytes)) return;
  std::vector<Piece> pieces = fold(party, std::move(node), 0);
  while (pieces.size() > 1) pieces = build_inner_nodes(party, store(party, std::move(pieces)));
  tables_.put(Table::kParties, root, pieces.front().bytes);
}

std::vector<TreeWriter::Piece> TreeWriter::fold(std::string_view party, Node node,
                                                std::size_t depth) {
  if (node.is_leaf()) return build_leaves(node.standing_entries());
  std::vector<Child> children;
  for (std::size_t i = 0; i < node.children.size(); ++i) {
    const std::span<const Entry> entries = node.entries_for(i);
    std::ranges::move(push_down(party, std::move(node.children[i]), entries, depth + 1),
                      std::back_inserter(children));
  }
  return build_inner_nodes(party, children);
}

// Gives a child its entries, and returns what takes its place.
std::vector<Child> TreeWriter::push_down(std::string_view party, Child child,
                                         std::span<const Entry> entries, std::size_t depth) {
  if (entries.empty()) return only(std::move(child));
  if (entries.size() < child.room) {
    std::string run;
    append_run(run, entries);
    tables_.append(Table::kParties, node_key(party, child.node_id), run);
    child.room -= entries.size();
  } else {
    Node node = Subtrees(tables_.pending(), party).load(child, depth);
    node.overlay(entries);
    std::vector<Piece> pieces = fold(party, std::move(node), depth);
    child.room = pieces.front().child.room;
    if (pieces.size() > 1) {
      pieces.front().child = std::move(child);
      return store(party, std::move(pieces));
    }
    tables_.put(Table::kParties, node_key(party, child.node_id), pieces.front().bytes);
  }
  add_to_summary(party, child, entries);
  return only(std::move(child));
}

std::vector<TreeWriter::Piece> TreeWriter::build_leaves(std::span<const Entry> entries) const {
  // An order's list entry is removed only to be added again, so no leaf ever runs empty.
  if (entries.empty()) throw MalformedBytes("a leaf has no entries");
  std::vector<Piece> pieces;
  for (const std::span<const Entry> part : split_evenly(entries, shape_.leaf_entries)) {
    Piece& piece = pieces.emplace_back();
    append_run(piece.bytes, part);
    piece.child = {.first = part.front().key, .room = room_in(0)};
    if (part.size() < entries.size()) piece.tallies = add_up("", part);
  }
  return pieces;
}

std::vector<TreeWriter::Piece> TreeWriter::build_inner_nodes(
    std::string_view party, std::span<const Child> children) const {
  std::vector<Piece> pieces;
  for (const std::span<const Child> part : split_evenly(children, shape_.fanout)) {
    Piece& piece = pieces.emplace_back();
    piece.bytes = encode_children(part);
    piece.child = {.first = part.front().first, .room = room_in(piece.bytes.size())};
    if (part.size() < children.size())
      piece.tallies = Subtrees(tables_.pending(), party).tallies_of(part);
  }
  return pieces;
}

std::vector<Child> TreeWriter::store(std::string_view party, std::vector<Piece> pieces) {
  std::vector<Child> children;
  children.reserve(pieces.size());
  for (Piece& piece : pieces) {
    if (piece.child.node_id == 0) piece.child.node_id = next_node_id_++;
    tables_.put(Table::kParties, node_key(party, piece.child.node_id), piece.bytes);
    summarize(party, piece.child, piece.tallies);
    children.push_back(std::move(piece.child));
  }
  return children;
}

void TreeWriter::summarize(std::string_view party, Child& child,
                           const std::optional<std::string>& tallies) {
  std::string annex;
  child.summary.reset();
  if (tallies && tallies->size() <= shape_.summary_bytes) {
    Division division = divide(*tallies, commonest_symbols(*tallies, shape_.named_symbols));
    child.summary = std::move(division.summary);
    annex = std::move(division.annex);
  }
  if (!annex.empty() || child.has_annex())
    tables_.put(Table::kParties, annex_key(party, child.node_id), annex);
  child.annex_room = annex.empty() ? 0 : annex.size() / kAnnexGrowthShare + kLeastAnnexRoom;
}

// An annex is only appended to, which takes no read, until it has grown by a share.
void TreeWriter::add_to_summary(std::string_view party, Child& child,
                                std::span<const Entry> entries) {
  if (!child.summary) return;
  const Division change = divide(add_up("", entries), symbols_in(*child.summary));
  std::string summary = merged(*child.summary, change.summary);
  const bool annex_is_full = !change.annex.empty() && change.annex.size() >= child.annex_room;
  if (annex_is_full || summary.size() > shape_.summary_bytes) {
    const Subtrees subtrees(tables_.pending(), party);
    return summarize(party, child, subtrees.tallies_of({&child, 1}, entries));
  }
  child.summary = std::move(summary);
  if (change.annex.empty()) return;
  tables_.append(Table::kParties, annex_key(party, child.node_id), change.annex);
  child.annex_room -= change.annex.size();
}

// A node with large summaries costs more to write again, so it collects more first.
std::size_t TreeWriter::room_in(std::size_t folded_bytes) const {
  constexpr std::size_t kBytesRewrittenPerEntry = 128;
  return std::max(shape_.buffer_entries, folded_bytes / kBytesRewrittenPerEntry);
}

}  // namespace orderbase::embedded
