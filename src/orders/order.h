#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/decimal.h"
#include "base/text.h"
#include "base/time.h"
#include "orders/items.h"

// This folder owns the order, the commands that change it, their JSON, and all the rules
// (decide.h). It does no I/O and keeps no state, so any thread may call it and a crash loses
// nothing.
namespace orderbase {

// A sequence number from the store, then ten bits that depend on the buyer alone: an id and a
// buyer both lead to the same one of 1,024 slots, which sharded stores divide among databases.
using OrderId = std::uint64_t;
using Slot = std::uint32_t;

inline constexpr int kSlotBits = 10;
inline constexpr Slot kSlots = 1U << kSlotBits;

inline Slot slot_of(OrderId id) {
  return id % kSlots;
}

inline Slot slot_of(std::string_view name) {
  return hash_of(name) % kSlots;
}

inline OrderId make_order_id(std::uint64_t sequence, std::string_view buyer) {
  return sequence << kSlotBits | slot_of(buyer);
}

inline std::uint64_t sequence_of(OrderId id) {
  return id >> kSlotBits;
}

// A further movement that settles and reverses with its order, such as a commission.
struct Leg {
  std::string name;  // unique in the order
  std::string from;
  std::string to;
  std::string symbol;
  Decimal amount;  // positive
  Decimal settled;
  Decimal refunded;
  bool refundable = true;  // if not, only a refund that names the leg reverses it
};

// What one version moved for a leg. It names the accounts, because the leg may change later.
struct LegPosting {
  std::string name;
  std::string from;
  std::string to;
  std::string symbol;
  Decimal amount;  // negative for a reversal, and never zero

  bool operator==(const LegPosting&) const = default;
};

// What an open order reserves in one account.
struct Hold {
  std::string party;
  std::string symbol;
  Decimal amount;  // positive

  bool operator==(const Hold&) const = default;
};

// One step of an order's history.
struct Version {
  Timestamp at = 0;
  std::string status;
  Decimal settled;
  std::vector<LegPosting> legs;  // in the order of the legs
  std::vector<Hold> holds;       // all that is held from this version on, by party and symbol
  bool overrides = false;        // an admin let it pass the rules' floors
  bool expired = false;          // the store made it at `expires_at`. It posts and holds nothing

  bool operator==(const Version&) const = default;
};

// A quantity of an SKU, or an amount of a leg, that a refund names.
struct RefundLine {
  std::string name;
  Decimal amount;

  bool operator==(const RefundLine&) const = default;
};

struct Refund {
  std::optional<std::string> ref;  // none when it came from a status or from another system
  Decimal amount;                  // zero only if it names legs
  Timestamp at = 0;
  std::string reason;  // or empty
  std::vector<RefundLine> items;
  std::vector<RefundLine> legs;
};

// The only truth: lists, ledgers and lookups are all computed from orders.
struct Order {
  OrderId id = 0;
  std::optional<std::string> ref;
  std::string buyer;
  std::string seller;
  std::string type;
  std::string symbol;
  Decimal amount;
  Decimal refunded;
  std::vector<Refund> refunds;
  Items items;
  std::string detail;  // a compact JSON object, or empty
  Timestamp created_at = 0;
  std::vector<Version> history;  // never empty
  // A hash of the request that created the order, to recognise a repeat of it. Version 1 has none,
  // because the hash can be computed from it. An erasure drops the hash, which could otherwise be
  // used to confirm a guess of the erased details.
  std::optional<std::uint64_t> fingerprint;
  // A hash of that request without its details. Set once the content is changed or erased.
  std::optional<std::uint64_t> original_terms;
  // The `updated_at` of the latest mirrored copy that changed nothing. Such a copy makes no
  // version, but copies older than it must still be ignored.
  std::optional<Timestamp> confirmed_at;
  // The last version that erased the details, or 0. Whoever keeps earlier ones must strip them.
  std::uint32_t erased_version = 0;
  // True while no version after the erasure has had details.
  bool stays_erased = false;
  // The create named no status, and the lifecycle's initial one settled or was final.
  bool took_default_status = false;
  bool hold = false;
  // It came from another system with an `expires_at`, so that system expires it.
  bool is_mirrored = false;
  // It expires at `expires_at`. This is stored, so that due_at() needs no lifecycle.
  bool awaits_expiry = false;
  std::optional<Timestamp> expires_at;
  std::vector<Leg> legs;
  std::vector<std::string> tags;  // distinct

  std::uint32_t version() const { return static_cast<std::uint32_t>(history.size()); }
  const std::string& status() const { return history.back().status; }
  const Decimal& settled() const { return history.back().settled; }
  Timestamp updated_at() const { return history.back().at; }
  bool is_just_erased() const { return erased_version == version(); }

  const std::vector<Hold>& holds() const { return history.back().holds; }
  std::optional<Timestamp> due_at() const { return awaits_expiry ? expires_at : std::nullopt; }

  // The number of versions that no later state of the order can replace. That is all of them,
  // except for a last one that is an expiry: a restore may put another version in its place.
  std::uint32_t fixed_versions() const { return version() - (history.back().expired ? 1 : 0); }
  // Whether this is a later state of the same order. Whoever keeps a copy must ask this, and not
  // just compare versions.
  bool supersedes(const Order& other) const {
    return version() > other.version() ||
           (version() == other.version() && fixed_versions() > other.fixed_versions());
  }

  // What `version` moved from the buyer to the seller. Zero makes no ledger entry.
  Decimal posted_by(std::uint32_t version) const {
    const Decimal& after = history[version - 1].settled;
    return version == 1 ? after : after - history[version - 2].settled;
  }
};

}  // namespace orderbase
