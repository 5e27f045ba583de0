#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/decimal.h"
#include "orders/order.h"

// What an order does to accounts. It follows from the order's history alone, and every store, check
// and rule computes it here. Results point into the order.
namespace orderbase {

enum class Side : std::uint8_t { kDebit, kCredit };

// One side of a posting: an entry in the ledger of `party`.
struct PostedEntry {
  std::string_view party;
  std::string_view counterparty;
  std::string_view symbol;
  Decimal amount;  // negative for a debit, and never zero
  // 0 for the order's own amount, and else 1 plus the index in the version's `legs`. No two entries
  // of a version have the same line and side.
  std::uint32_t line = 0;
  std::string_view leg;  // its name, or empty for line 0

  Side side() const { return amount.sign() < 0 ? Side::kDebit : Side::kCredit; }
};

// Calls `visit` with each PostedEntry that `version` makes, by line.
template <typename Visit>
void for_each_entry(const Order& order, std::uint32_t version, const Visit& visit) {
  if (const Decimal posted = order.posted_by(version); !posted.is_zero()) {
    visit(PostedEntry{order.buyer, order.seller, order.symbol, -posted});
    visit(PostedEntry{order.seller, order.buyer, order.symbol, posted});
  }
  std::uint32_t line = 0;
  for (const LegPosting& leg : order.history[version - 1].legs) {
    visit(PostedEntry{leg.from, leg.to, leg.symbol, -leg.amount, ++line, leg.name});
    visit(PostedEntry{leg.to, leg.from, leg.symbol, leg.amount, line, leg.name});
  }
}

// The net change of one account. A part is present if anything touched it, even where that adds up
// to zero: the account then exists, and its sum has those decimals. So `held` has as many decimals
// as the most precise hold that the account has ever had.
struct AccountChange {
  std::string_view party;
  std::string_view symbol;
  std::optional<Decimal> balance;
  std::optional<Decimal> held;

  Decimal available() const { return balance.value_or(Decimal()) - held.value_or(Decimal()); }
};

// Calls `visit` with each AccountChange from an earlier state of the order to this one. An account
// may have several. Pass that state's fixed_versions() and holds(), or 0 and none for a new order.
// Changes may point into `holds_before` too.
template <typename Visit>
void for_each_change(const Order& order, std::uint32_t fixed_before,
                     std::span<const Hold> holds_before, const Visit& visit) {
  for (const Hold& hold : holds_before)
    visit(AccountChange{hold.party, hold.symbol, std::nullopt, -hold.amount});
  for (std::uint32_t version = fixed_before + 1; version <= order.version(); ++version) {
    for_each_entry(order, version, [&](const PostedEntry& entry) {
      visit(AccountChange{entry.party, entry.symbol, entry.amount});
    });
    if (version == order.version()) break;
    // A hold that has come and gone leaves only its decimals.
    for (const Hold& hold : order.history[version - 1].holds)
      visit(AccountChange{hold.party, hold.symbol, std::nullopt, Decimal(0, hold.amount.scale())});
  }
  for (const Hold& hold : order.holds())
    visit(AccountChange{hold.party, hold.symbol, std::nullopt, hold.amount});
}

// The same changes, added up for each account, and sorted by party and symbol.
std::vector<AccountChange> account_changes(const Order& order, std::uint32_t fixed_before,
                                           std::span<const Hold> holds_before);

// The parties other than the buyer and the seller that any version posts to or holds from, sorted
// and distinct.
std::vector<std::string_view> other_parties(const Order& order);

// What the order would take from each account if it settled, net of what it would give to it.
std::vector<Hold> holds_for(const Order& order);

}  // namespace orderbase
