#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "json/writer.h"
#include "orders/command.h"

// Request bodies as commands. These check shapes and bytes, and name any unknown field; decide()
// checks the rest. A null counts as a field left out.
namespace orderbase {

Result<CreateOrder> parse_create(std::string_view body);
// Writes what parse_create() reads. `on_conflict` belongs to the request around it.
void write_create(json::Writer& out, const CreateOrder& create);
Result<PatchOrder> parse_patch(OrderId id, std::string_view body);
Result<RefundOrder> parse_refund(OrderId id, std::string_view body);
// An erasure has no fields, so the body may be left out.
Result<EraseOrder> parse_erase(OrderId id, std::string_view body);

// The array that an order has as "items".
Result<Items> parse_items(std::string_view text);

template <typename Entry>
struct BatchOf {
  std::vector<Result<Entry>> orders;  // a malformed order does not spoil the others
  bool atomic = false;
};

using BatchRequest = BatchOf<CreateOrder>;

// `on_conflict` is the query's, which the body must not contradict.
Result<BatchRequest> parse_batch(std::string_view body, std::optional<OnConflict> on_conflict);
Result<BatchOf<RestoreOrder>> parse_restore(std::string_view body);

// Reads "error" or "update".
Result<OnConflict> parse_on_conflict(std::string_view text);

// The error of one order as the error of its whole batch: "amount" becomes "orders[3].amount".
Error in_batch(Error error, std::size_t index);

}  // namespace orderbase
