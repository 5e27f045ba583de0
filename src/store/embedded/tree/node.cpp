#include "store/embedded/tree/node.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/text.h"

namespace orderbase::embedded {
namespace {

// An entry starts with these flags, and is encoded as its difference from the previous entry.
enum EntryFlag : std::uint8_t {
  kStartsRun = 1,
  kLedger = 2,
  kRemoval = 4,
  kSameOrder = 8,  // the same time and id
  kSameCategory = 16,
  kSamePayload = 32,
  kLine = 64,  // without kLedger, it marks a hold
};

// In a child's key, this is added to the section if a line follows.
constexpr std::uint8_t kChildLine = 4;

// No entry starts with this byte.
constexpr char kChildrenMark = '\x80';

constexpr auto kByKey = [](const Entry& left, const Entry& right) { return left.key < right.key; };

std::uint8_t flags_of(const Entry& entry, const Entry& before) {
  const bool same_order =
      entry.key.at == before.key.at && entry.key.order_id == before.key.order_id;
  const bool has_line = entry.key.line != 0 || entry.key.section == Section::kHolds;
  return (entry.key.section == Section::kLedger ? kLedger : 0) | (has_line ? kLine : 0) |
         (entry.is_removal ? kRemoval : 0) | (same_order ? kSameOrder : 0) |
         (same_short_text(entry.category, before.category) ? kSameCategory : 0) |
         (same_short_text(entry.payload, before.payload) ? kSamePayload : 0);
}

// Uses unsigned arithmetic, so that damaged input wraps instead of overflowing.
template <typename Number>
Number moved(Number from, ByteReader& in) {
  return static_cast<Number>(static_cast<std::uint64_t>(from) +
                             static_cast<std::uint64_t>(in.signed_varint()));
}

Entry read_entry(ByteReader& in, std::uint8_t flags, Entry entry) {
  entry.key.section = flags & kLedger ? Section::kLedger
                      : flags & kLine ? Section::kHolds
                                      : Section::kList;
  entry.is_removal = (flags & kRemoval) != 0;
  if (!(flags & kSameOrder)) {
    entry.key.at = moved(entry.key.at, in);
    entry.key.order_id = moved(entry.key.order_id, in);
  }
  entry.key.step = flags & (kLedger | kLine) ? in.varint() : 0;
  entry.key.line = flags & kLine ? in.varint() : 0;
  if (!(flags & kSameCategory)) entry.category = in.sized();
  if (!(flags & kSamePayload)) entry.payload = in.sized();
  return entry;
}

std::vector<Child> read_children(ByteReader& in) {
  std::vector<Child> children(in.count());
  for (Child& child : children) {
    const std::uint8_t head = in.byte();
    child.first.section = std::min(static_cast<Section>(head % kChildLine), Section::kHolds);
    child.first.at = static_cast<Timestamp>(in.varint());
    child.first.order_id = in.varint();
    child.first.step = in.varint();
    if (head & kChildLine) child.first.line = in.varint();
    child.node_id = in.varint();
    child.room = in.varint();
    if (in.byte() != 0) child.summary = in.sized();
    child.overflow_room = in.varint();
  }
  if (children.empty() ||
      !std::ranges::is_sorted(children.begin() + 1, children.end(), {}, &Child::first)) {
    throw MalformedBytes("the children of a node are missing or out of order");
  }
  return children;
}

}  // namespace

Node Node::decode(std::string bytes) {
  Node node{.bytes = std::make_unique<const std::string>(std::move(bytes))};
  ByteReader in(*node.bytes);
  if (in.rest().starts_with(kChildrenMark)) {
    in.byte();
    node.children = read_children(in);
    node.children_bytes = node.bytes->size() - in.rest().size();
  }

  constexpr std::size_t kUsualEntryBytes = 10;
  node.entries.reserve(in.rest().size() / kUsualEntryBytes);
  std::size_t runs = 0;
  while (!in.at_end()) {
    const std::uint8_t flags = in.byte();
    runs += flags & kStartsRun;
    if (runs == 0 || flags >= 2 * kLine) throw MalformedBytes("a node has a malformed entry");
    node.entries.push_back(
        read_entry(in, flags, flags & kStartsRun ? Entry() : node.entries.back()));
    if (runs > 1 || !node.is_leaf()) ++node.buffered_entries;
  }

  const auto unsorted = std::is_sorted_until(node.entries.begin(), node.entries.end(), kByKey);
  std::stable_sort(unsorted, node.entries.end(), kByKey);
  std::inplace_merge(node.entries.begin(), unsorted, node.entries.end(), kByKey);
  return node;
}

void Node::overlay(std::span<const Entry> newer) {
  const auto added = entries.insert(entries.end(), newer.begin(), newer.end());
  std::inplace_merge(entries.begin(), added, entries.end(), kByKey);
}

std::span<const Entry> Node::entries_for(std::size_t child) const {
  const auto start_of = [this](std::size_t index) {
    if (index == 0) return entries.begin();
    if (index == children.size()) return entries.end();
    return std::ranges::lower_bound(entries, children[index].first, {}, &Entry::key);
  };
  return {start_of(child), start_of(child + 1)};
}

std::vector<Entry> Node::live_entries() const {
  std::vector<Entry> live;
  live.reserve(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (is_live(i)) live.push_back(entries[i]);
  }
  return live;
}

std::string encode_children(std::span<const Child> children) {
  std::string bytes(1, kChildrenMark);
  ByteWriter out(bytes);
  out.varint(children.size());
  for (const Child& child : children) {
    const bool has_line = child.first.line != 0;
    out.byte(static_cast<std::uint8_t>(child.first.section) | (has_line ? kChildLine : 0));
    out.varint(child.first.at);
    out.varint(child.first.order_id);
    out.varint(child.first.step);
    if (has_line) out.varint(child.first.line);
    out.varint(child.node_id);
    out.varint(child.room);
    out.byte(child.summary ? 1 : 0);
    if (child.summary) out.sized(*child.summary);
    out.varint(child.overflow_room);
  }
  return bytes;
}

void append_run(std::string& bytes, std::span<const Entry> entries) {
  static constexpr Entry kNothing;
  // A step and a line have 32 bits each, so together they are no longer than one other varint.
  constexpr std::size_t kMostBytesOfNumbers = 1 + 5 * kMaxVarintBytes;
  std::size_t room = 0;
  for (const Entry& entry : entries)
    room += kMostBytesOfNumbers + entry.category.size() + entry.payload.size();
  BoundedByteWriter out(bytes, room);
  const Entry* before = &kNothing;
  for (const Entry& entry : entries) {
    const std::uint8_t flags = flags_of(entry, *before) | (before == &kNothing ? kStartsRun : 0);
    out.byte(flags);
    if (!(flags & kSameOrder)) {
      out.signed_varint(wrapping_difference(entry.key.at, before->key.at));
      out.signed_varint(static_cast<std::int64_t>(entry.key.order_id - before->key.order_id));
    }
    if (flags & (kLedger | kLine)) out.varint(entry.key.step);
    if (flags & kLine) out.varint(entry.key.line);
    if (!(flags & kSameCategory)) out.sized(entry.category);
    if (!(flags & kSamePayload)) out.sized(entry.payload);
    before = &entry;
  }
}

}  // namespace orderbase::embedded
