#pragma once

#include "base/result.h"
#include "orders/command.h"
#include "orders/order.h"

// What a refund may take back.
namespace orderbase {

// Whether the order has this refund already. Another with its ref is a conflict.
Result<bool> is_repeated_refund(const RefundOrder& refund, const Order& order);

// Refuses more of the amount or of a leg than is settled, or more of an item than is left.
Result<> check_refundable(const RefundOrder& refund, const Order& order);

}  // namespace orderbase
