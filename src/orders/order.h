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

// One step of an order's history.
struct Version {
  Timestamp at = 0;
  std::string status;
  Decimal settled;
};

struct Refund {
  std::optional<std::string> ref;  // none when it came from a status or from another system
  Decimal amount;
  Timestamp at = 0;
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

  std::uint32_t version() const { return static_cast<std::uint32_t>(history.size()); }
  const std::string& status() const { return history.back().status; }
  const Decimal& settled() const { return history.back().settled; }
  Timestamp updated_at() const { return history.back().at; }
  bool is_just_erased() const { return erased_version == version(); }

  // What `version` moved from the buyer to the seller. Zero makes no ledger entry.
  Decimal posted_by(std::uint32_t version) const {
    const Decimal& after = history[version - 1].settled;
    return version == 1 ? after : after - history[version - 2].settled;
  }
};

}  // namespace orderbase
