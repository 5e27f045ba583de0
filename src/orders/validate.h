#pragma once

#include "base/result.h"
#include "orders/command.h"
#include "orders/lifecycle.h"

// What can be refused without looking at the store.
namespace orderbase {

Result<> validate(const CreateOrder& create, const Lifecycle& lifecycle);
Result<> validate(const PatchOrder& patch, const Lifecycle& lifecycle);
Result<> validate(const RefundOrder& refund, const Lifecycle& lifecycle);
Result<> validate(const EraseOrder& erase, const Lifecycle& lifecycle);
// Its statuses may be those of another lifecycle, but its money must add up.
Result<> validate(const RestoreOrder& restore, const Lifecycle& lifecycle);

// Refuses an order whose items and detail are past kMaxOrderBytes.
Result<> check_size(const Order& order);

}  // namespace orderbase
