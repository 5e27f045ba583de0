#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "orders/command.h"
#include "store/sharded/tables/order_loader.h"

namespace orderbase::sharded {

// The stored orders that some commands of one shard name, by id or by ref. Reading them takes two
// round trips at most. The session must outlive it.
struct NamedOrders {
  using FullRef = std::tuple<std::string, std::string, std::string>;  // with its buyer and seller

  NamedOrders(Session& session, const std::vector<const Command*>& commands);

  std::optional<OrderId> id_of(const RefKeyView& ref) const;

  std::map<FullRef, OrderId, std::less<>> refs;
  std::map<OrderId, std::string> buyers;
  OrderLoader loader;
};

}  // namespace orderbase::sharded
