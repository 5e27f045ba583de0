#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "orders/command.h"
#include "store/model/rules.h"
#include "store/store.h"

namespace orderbase {

using Orders = std::map<OrderId, Order>;

// A second, deliberately plain implementation of the rules for writing orders, under the default
// lifecycle. It shares no logic with decide(). Details must be flat objects, a restore must be of
// an order that it has, and batches' refs are kept for ever.
class Model {
 public:
  explicit Model(bool guards_only_buyers) : guards_only_buyers_(guards_only_buyers) {}

  // An order that the command creates gets `new_id`. A refusal's message names its cause, if its
  // code has several.
  Result<Outcome> apply(const Command& command, Timestamp now, OrderId new_id);
  // Expires the due orders, and returns their ids.
  std::vector<OrderId> sweep(Timestamp now);

  // The answer to a batch whose ref is taken.
  std::optional<BatchResult> recall(const Batch& batch) const;
  void remember(const Batch& batch, std::vector<OrderId> ids);

  const Orders& orders() const { return orders_; }
  ModelPolicy& policy() { return policy_; }

 private:
  struct Receipt {
    std::vector<std::string> commands;
    std::vector<OrderId> ids;
  };

  Result<Outcome> run(const CreateOrder& command, Timestamp now, OrderId new_id);
  Result<Outcome> run(const PatchOrder& command, Timestamp now, OrderId new_id);
  Result<Outcome> run(const RefundOrder& command, Timestamp now, OrderId new_id);
  Result<Outcome> run(const EraseOrder& command, Timestamp now, OrderId new_id);
  Result<Outcome> run(const RestoreOrder& command, Timestamp now, OrderId new_id);
  Result<Outcome> run(const ExpireOrder& command, Timestamp now, OrderId new_id);
  Result<Outcome> repeat(const CreateOrder& command, const Order& again, const Order& stored);
  Result<Outcome> mirror(const CreateOrder& command, const Order& stored);

  // The order as a write finds it: expired, if it is due.
  Result<Order> find(OrderId id, Timestamp now) const;
  // Keeps an order's next version, unless nothing differs in it or the policy refuses it.
  Result<Outcome> update(const Order& before, const Order& order, const auto& command);
  Result<Outcome> admit(const Order* before, Order order, const auto& command);
  Outcome keep(Effect effect, const Order& order);

  Result<> check_decimals(const Order* before, const Order& order) const;
  Result<> check_books(const Order& order, std::uint32_t first_version) const;
  Result<> check_funds(const Order* before, const Order& order, bool require_funds) const;

  bool guards_only_buyers_;
  ModelPolicy policy_;
  Orders orders_;
  Orders first_versions_;              // what a repeated create must equal
  std::set<OrderId> erased_for_good_;  // no version has had details since
  std::map<std::string, Receipt> receipts_;
};

}  // namespace orderbase
