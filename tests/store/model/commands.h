#pragma once

#include "base/result.h"
#include "orders/command.h"

// What each command makes of one order in the model, whatever the accounts and rules. Each result
// has a new version, even if nothing differs in it. A refusal's message names its cause, which is
// how a test knows what its workload has reached.
namespace orderbase::plain {

// What can be refused without the stored order.
Result<> check(const PatchOrder& command);
Result<> check(const RefundOrder& command);

Result<Order> first_version(const CreateOrder& command, Timestamp now);
// Gives nothing if the copy is not newer than the stored order.
Result<std::optional<Order>> mirrored(const CreateOrder& command, const Order& stored);
Result<Order> patched(const PatchOrder& command, const Order& stored, Timestamp now);
Result<Order> refunded(const RefundOrder& command, const Order& stored, Timestamp now);

Error refused_for_its_state(ErrorCode code, const Order& stored, std::string cause = "");

}  // namespace orderbase::plain
