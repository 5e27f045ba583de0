#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "orders/command.h"
#include "orders/lifecycle.h"

// What can be refused without looking at the store.
namespace orderbase {

Result<> validate(const CreateOrder& create, const Lifecycle& lifecycle);
Result<> validate(const PatchOrder& patch, const Lifecycle& lifecycle);
Result<> validate(const RefundOrder& refund, const Lifecycle& lifecycle);
Result<> validate(const EraseOrder& erase, const Lifecycle& lifecycle);
Result<> validate(const ExpireOrder& expire, const Lifecycle& lifecycle);
// Its statuses may be those of another lifecycle, but its money must add up.
Result<> validate(const RestoreOrder& restore, const Lifecycle& lifecycle);

// The checks of single fields, which requests, exported orders and rules share.
Result<> check_time(std::optional<Timestamp> time, std::string_view param);
Result<> check_amount(const std::optional<Decimal>& amount, std::string_view param);
Result<> check_positive(const Decimal& amount, std::string_view param);
Result<> check_items(const Items& items);
Result<> check_legs(std::span<const LegRequest> legs);
Result<> check_tags(std::span<const std::string> tags);
Result<> check_refund_parts(std::string_view reason, std::span<const RefundLine> items,
                            std::span<const RefundLine> legs);
Result<> check_kept_keys(std::span<const std::string> keep);

// Refuses an order whose money, as money_size_bound() defines it, is past `max_bytes`.
Result<> check_money_size(const Order& order, std::size_t max_bytes);
// Refuses an order whose items and detail are past kMaxOrderBytes.
Result<> check_size(const Order& order);

}  // namespace orderbase
