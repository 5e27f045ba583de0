#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "orders/order.h"

// Each party has one tree, which holds its list of orders and then its ledger.
//
// A node's value is its children, if it has any, and then runs of entries. A change is a run
// appended to the root, which takes no read; a party with a few orders never has more than that.
// When a node has collected enough, it is folded: a leaf sorts its runs into one, and an inner
// node appends them to its children. So a change costs about the same whatever its time, and a
// reader lays the entries of each node over those below it.
namespace orderbase::embedded {

enum class Section : std::uint8_t { kList, kLedger };

struct EntryKey {
  Section section = Section::kList;
  Timestamp at = 0;
  OrderId order_id = 0;
  std::uint32_t step = 0;  // in the ledger: twice the version, and one more for a credit

  auto operator<=>(const EntryKey&) const = default;
};

// A view of an entry, or of its removal. entries.h says what the kind and the payload hold; the
// tree knows only that it tallies by kind, and that a ledger entry's payload is its amount.
struct Entry {
  EntryKey key;
  std::string_view kind;
  std::string_view payload;
  bool is_removal = false;
};

struct Child {
  bool has_annex() const { return annex_room > 0; }

  EntryKey first;  // it holds the keys from here to the next child's; the first, all lower ones too
  std::uint64_t node_id = 0;
  std::uint64_t room = 0;              // entries that it takes before it is folded
  std::optional<std::string> summary;  // of all in and below it; none if that is too varied
  std::uint64_t annex_room = 0;        // bytes that its annex takes before it is added up again
};

struct Node {
  // Empty bytes are an empty leaf. Throws MalformedBytes.
  static Node decode(std::string bytes);

  bool is_leaf() const { return children.empty(); }
  // Adds entries from the node above, which are newer. What they view must outlive this node.
  void overlay(std::span<const Entry> newer);
  // The entries that belong to one child.
  std::span<const Entry> entries_for(std::size_t child) const;
  // Whether a leaf's entry is in force: the newest at its key, and not a removal.
  bool stands(std::size_t index) const {
    return !entries[index].is_removal &&
           (index + 1 == entries.size() || entries[index + 1].key != entries[index].key);
  }
  std::vector<Entry> standing_entries() const;

  std::vector<Child> children;
  std::vector<Entry> entries;  // by key, and older first at one key
  std::size_t unfolded_entries = 0;
  std::size_t folded_bytes = 0;
  std::unique_ptr<const std::string> bytes;  // what the entries view
};

std::string encode_children(std::span<const Child> children);
// A run is smallest when it is sorted, but need not be.
void append_run(std::string& bytes, std::span<const Entry> entries);

}  // namespace orderbase::embedded
