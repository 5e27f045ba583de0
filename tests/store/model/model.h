#pragma once

#include <map>
#include <set>

#include "orders/command.h"
#include "store/store.h"

namespace orderbase {

using Orders = std::map<OrderId, Order>;

// A second, deliberately plain implementation of the rules for writing orders, under the default
// lifecycle. It shares no logic with decide(). Details must be flat objects.
class Model {
 public:
  explicit Model(bool guards_sellers) : guards_sellers_(guards_sellers) {}

  // An order that the command creates gets `new_id`. A refusal has no message.
  Result<Outcome> apply(const Command& command, Timestamp now, OrderId new_id);

  const Orders& orders() const { return orders_; }

 private:
  Result<Outcome> create(const CreateOrder& command, Timestamp now, OrderId new_id);
  Result<Outcome> mirror(const CreateOrder& command, const Order& stored);
  Result<Outcome> patch(const PatchOrder& command, Timestamp now);
  Result<Outcome> refund(const RefundOrder& command, Timestamp now);
  Result<Outcome> erase(OrderId id);
  // Keeps an order's next version, unless nothing differs in it.
  Result<Outcome> update(const Order& order, bool require_funds);
  Result<Outcome> keep(const Order& order, Effect effect, bool require_funds);

  bool guards_sellers_;
  Orders orders_;
  std::map<OrderId, Order> first_versions_;   // what a repeated create must equal
  std::set<OrderId> erased_for_good_;         // no version has had details since
  std::map<OrderId, Timestamp> mirrored_at_;  // the time of the newest accepted mirror
};

}  // namespace orderbase
