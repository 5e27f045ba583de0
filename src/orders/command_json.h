#pragma once

#include <cstddef>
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
// The body of an order's or a party's erasure, which may be left out.
Result<EraseOrder> parse_erase(OrderId id, std::string_view body);

// The array that an order has as "items".
Result<Items> parse_items(std::string_view text);
// The arrays that a create has as "legs" and as "tags".
Result<std::vector<LegRequest>> parse_legs(std::string_view text);
Result<std::vector<std::string>> parse_tags(std::string_view text);

struct MalformedEntry {
  std::size_t index;  // among all of the batch's entries
  Error error;
};

struct BatchRequest {
  std::size_t size() const { return commands.size() + malformed.size(); }

  std::vector<Command> commands;
  std::vector<MalformedEntry> malformed;  // they do not spoil the others
  bool atomic = false;
  std::optional<std::string> ref;  // a valid name, and only if the batch is atomic
};

// An entry is a create, {"id", "patch"} or {"id", "refund"}. `on_conflict` is the query's, which
// the body must not contradict.
Result<BatchRequest> parse_batch(std::string_view body, std::optional<OnConflict> on_conflict);
// Each entry is an exported order.
Result<BatchRequest> parse_restore(std::string_view body);

// Reads "error" or "update".
Result<OnConflict> parse_on_conflict(std::string_view text);

// The error of one entry as the error of its whole batch: "amount" becomes "orders[3].amount".
Error in_batch(Error error, std::size_t index);

}  // namespace orderbase
