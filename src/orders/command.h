#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/decimal.h"
#include "base/time.h"
#include "orders/items.h"
#include "orders/order.h"

namespace orderbase {

// What a create does when its ref is taken.
enum class OnConflict : std::uint8_t {
  kError,   // it must repeat the original request
  kUpdate,  // it mirrors another system, and is applied if it is newer
};

// A leg as a caller gives it.
struct LegRequest {
  std::string name;
  std::optional<std::string> from;  // by default the seller
  std::string to;
  std::optional<std::string> symbol;  // by default the order's
  Decimal amount;
  std::optional<Decimal> refunded;  // only in a create: of a past or a mirrored order
  bool refundable = true;
};

// A field left out takes its default in a new order, and stays as it is in a mirrored one.
struct CreateOrder {
  std::optional<std::string> ref;
  std::string buyer;
  std::string seller;
  std::optional<std::string> type;
  std::string symbol;
  Decimal amount;
  std::optional<std::string> status;
  std::optional<Decimal> refunded;
  std::optional<Items> items;
  std::optional<std::string> detail;  // a compact JSON object, or empty
  std::optional<Timestamp> created_at;
  std::optional<Timestamp> updated_at;
  OnConflict on_conflict = OnConflict::kError;
  bool require_funds = false;
  bool overrides = false;  // passes the rules' floors; whoever takes it must allow only an admin
  std::optional<bool> hold;
  std::optional<Timestamp> expires_at;
  std::optional<std::vector<LegRequest>> legs;
  std::optional<std::vector<std::string>> tags;
};

struct PatchOrder {
  OrderId id = 0;
  std::optional<std::string> status;
  std::optional<std::string> detail;  // a JSON merge patch: an object, or "null" to clear
  std::optional<Decimal> amount;
  std::optional<Items> items;
  std::optional<Timestamp> updated_at;
  std::optional<std::uint64_t> if_version;
  std::optional<std::string> if_status;
  bool require_funds = false;
  bool overrides = false;
  std::optional<bool> hold;
  std::optional<Timestamp> expires_at;
  bool clears_expiry = false;  // the patch has `"expires_at": null`
  std::optional<std::vector<LegRequest>> legs;
  std::optional<std::vector<std::string>> tags;
};

struct RefundOrder {
  OrderId id = 0;
  std::string ref;
  Decimal amount;
  std::optional<Timestamp> at;
  std::optional<std::uint64_t> if_version;
  bool require_funds = false;
  bool overrides = false;
  std::string reason;
  std::vector<RefundLine> items;
  std::vector<RefundLine> legs;
};

// Removes the order's own and its items' details and its refunds' reasons, from earlier versions
// too.
struct EraseOrder {
  OrderId id = 0;
  std::vector<std::string> keep;  // keys at the top of each detail, which the new version keeps
};

// Stores the order's expiry if that is due, and otherwise changes nothing. The sweep sends it.
struct ExpireOrder {
  OrderId id = 0;
};

// An exported order, to be stored as it is, under its own id.
struct RestoreOrder {
  Order order;
};

using Command =
    std::variant<CreateOrder, PatchOrder, RefundOrder, EraseOrder, RestoreOrder, ExpireOrder>;

// The idempotency key of an order.
struct RefKey {
  std::string ref;
  std::string buyer;
  std::string seller;

  auto operator<=>(const RefKey&) const = default;
};

struct RefKeyView {
  std::string_view ref;
  std::string_view buyer;
  std::string_view seller;
};

// What an accepted command did.
enum class Effect : std::uint8_t { kCreated, kUnchanged, kUpdated };

}  // namespace orderbase
