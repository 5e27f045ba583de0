#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "base/decimal.h"
#include "store/embedded/keys.h"
#include "store/embedded/log/dictionary.h"
#include "store/embedded/log/record.h"
#include "store/embedded/tree/category.h"
#include "store/embedded/tree/node.h"
#include "store/queries.h"

// The content of the entries in the trees. Texts in them are dictionary tokens.
//
//            time         category                     payload
//   list     created_at   role, type, symbol, status   the latest record's position; for a buyer,
//                                                      the seller
//   ledger   the version  kLedger, symbol              the amount
//   hold     created_at   kHold, symbol                the amount, or zero once it is released
//   expiry   due_at()     the same for all             nothing
//
// A tag's tree has list entries only, and expiries are in the list section of their own tree.
namespace orderbase::embedded {

struct ListPayload {
  static ListPayload decode(const Entry& entry);

  Position position;
  std::string_view seller;
};

EntryKey entry_key(const OrderKey& key);
EntryKey entry_key(const LedgerKey& key);
LedgerKey ledger_key(const EntryKey& key);

// The changes that a record makes to the trees. Writes, replays, rebuilds and checks all derive
// them here. The record must outlive this object.
class RecordEntries {
 public:
  RecordEntries(const Record& record, const Dictionaries& dictionaries);
  RecordEntries(const RecordEntries&) = delete;
  RecordEntries& operator=(const RecordEntries&) = delete;

  // Appends the changes to one party's tree, if there are any.
  void append_for(std::string_view party, std::string& run);

  // Calls `visit` with the key of the root and the changes, once for each tree that has any. `run`
  // is a buffer.
  template <typename Visit>
  void for_each_run(std::string& run, const Visit& visit);

 private:
  // An entry for a leg or a hold.
  struct AccountEntry {
    std::string_view party;
    EntryKey key;
    std::string category;
    std::string amount;
    bool is_removal = false;
  };

  // A usual order's elements need no allocation.
  template <typename T>
  using Few = boost::container::small_vector<T, 12>;

  std::string category_of(Role role, std::string_view symbol, const Dictionary& labels) const;
  void add_leg_entries(const Dictionary& labels);
  void add_hold_entries(const Dictionary& labels);
  bool is_listed_for(std::string_view party) const;
  // The parties that have entries for legs or holds only.
  Few<std::string_view> unlisted_parties() const;
  // The tags that the order has, and those that it has just lost.
  std::vector<std::string_view> old_and_new_tags() const;
  void append_for_tag(std::string_view tag, std::string& run);
  void append_expiry(std::string& run) const;

  const Record* record_;
  std::string category_;  // its first byte, the role, is set for each party
  std::string category_before_;
  std::string ledger_category_;
  std::string payload_;
  std::size_t position_bytes_ = 0;  // at the start of the payload
  Few<AccountEntry> account_entries_;
  // Points into account_entries_. Sorted by party, and then in their order there.
  Few<const AccountEntry*> by_party_;
};

template <typename Visit>
void RecordEntries::for_each_run(std::string& run, const Visit& visit) {
  const Order& order = record_->order;
  const auto visit_party = [&](std::string_view party) {
    run.clear();
    append_for(party, run);
    visit(root_key(party), run);
  };
  visit_party(order.buyer);
  if (order.seller != order.buyer) visit_party(order.seller);
  for (const std::string_view party : unlisted_parties()) visit_party(party);
  for (const std::string_view tag : old_and_new_tags()) {
    run.clear();
    append_for_tag(tag, run);
    visit(tag_root_key(tag), run);
  }
  if (record_->before.due_at == order.due_at()) return;
  run.clear();
  append_expiry(run);
  visit(std::string(kExpiryRootKey), run);
}

}  // namespace orderbase::embedded
