#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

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
};

struct RefundOrder {
  OrderId id = 0;
  std::string ref;
  Decimal amount;
  std::optional<Timestamp> at;
  std::optional<std::uint64_t> if_version;
  bool require_funds = false;
};

// Removes the order's own and its items' details, from earlier versions too.
struct EraseOrder {
  OrderId id = 0;
};

// An exported order, to be stored as it is, under its own id.
struct RestoreOrder {
  Order order;
};

using Command = std::variant<CreateOrder, PatchOrder, RefundOrder, EraseOrder, RestoreOrder>;

// What an accepted command did.
enum class Effect : std::uint8_t { kCreated, kUnchanged, kUpdated };

}  // namespace orderbase
