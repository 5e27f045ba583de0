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

// This folder owns the format and the algorithms of the index's trees: one for each party, one for
// each tag, and one of expiries. README.md explains them.
//
// The thread that changes the tables writes the trees, and any thread reads them from a TablesView.
// They are part of the index, so what a crash loses is derived again.
namespace orderbase::embedded {

enum class Section : std::uint8_t { kList, kLedger, kHolds };

struct EntryKey {
  Section section = Section::kList;
  Timestamp at = 0;
  OrderId order_id = 0;
  // In the ledger: twice the version, plus one for a credit. Of a hold: the version that took it.
  std::uint32_t step = 0;
  // In the ledger: as in PostedEntry. Of a hold: its index in that version.
  std::uint32_t line = 0;

  auto operator<=>(const EntryKey&) const = default;
};

// An entry or its removal, pointing into bytes that are owned elsewhere. index/entries.h builds the
// category and the payload. Outside the list, the payload is an amount.
struct Entry {
  EntryKey key;
  std::string_view category;
  std::string_view payload;
  bool is_removal = false;
};

struct Child {
  bool has_overflow() const { return overflow_room > 0; }

  EntryKey first;  // its lowest key, except that the first child also takes all lower ones
  std::uint64_t node_id = 0;
  std::uint64_t room = 0;              // entries that it can buffer before it is consolidated
  std::optional<std::string> summary;  // of the whole subtree; absent if it is too large
  std::uint64_t overflow_room = 0;     // bytes that its overflow can grow by before a recount
};

struct Node {
  // An empty string is an empty leaf. Throws MalformedBytes.
  static Node decode(std::string bytes);

  bool is_leaf() const { return children.empty(); }
  // Merges in the parent's entries, which are newer. Their bytes must outlive this node.
  void overlay(std::span<const Entry> newer);
  // The entries that belong to one child.
  std::span<const Entry> entries_for(std::size_t child) const;
  // Whether a leaf's entry is the newest at its key, and not a removal.
  bool is_live(std::size_t index) const {
    return !entries[index].is_removal &&
           (index + 1 == entries.size() || entries[index + 1].key != entries[index].key);
  }
  std::vector<Entry> live_entries() const;

  std::vector<Child> children;
  std::vector<Entry> entries;  // sorted by key, and oldest first within a key
  std::size_t buffered_entries = 0;
  std::size_t children_bytes = 0;
  std::unique_ptr<const std::string> bytes;  // the entries point into this
};

std::string encode_children(std::span<const Child> children);
// Appends the entries as one run. They need not be sorted, but take less space if they are.
void append_run(std::string& bytes, std::span<const Entry> entries);

}  // namespace orderbase::embedded
