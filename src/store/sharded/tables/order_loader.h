#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "orders/order.h"
#include "store/sharded/engine/engine.h"
#include "store/sharded/tables/shards.h"

namespace orderbase::sharded {

// Throws MalformedBytes if the document cannot be parsed, or has another id.
Order parse_document(OrderId id, std::string_view document);
std::string document_of(const Order& order);

// Loads orders from kOrders or kCopies in bounded memory. Small documents come in one round trip,
// and each large one is fetched when find() asks for it.
class OrderLoader {
 public:
  static Lookup query(const Table& table, const std::vector<OrderId>& ids);

  // The session must outlive the loader.
  OrderLoader(Session& session, const Table& table) : session_(&session), table_(&table) {}
  OrderLoader(Session& session, const Table& table, const std::vector<OrderId>& ids);

  // Adds rows that the caller has read, for example with query().
  void add_rows(Rows rows);

  bool has(OrderId id) const { return documents_.contains(id); }
  // Returns nothing if the id was not loaded, or has no row.
  std::optional<Order> find(OrderId id) const;
  // Returns the size of the document that find() parsed last.
  std::size_t last_size() const { return last_size_; }

 private:
  Session* session_;
  const Table* table_;
  std::unordered_map<OrderId, Cell> documents_;
  mutable std::size_t last_size_ = 0;
};

// Groups the ids by shard, and calls `visit` with each shard's ids and a loader for them. After a
// transient failure it calls `visit` again for that shard.
void visit_orders(
    const Shards& shards, const std::vector<OrderId>& ids,
    const std::function<void(const std::vector<OrderId>&, const OrderLoader&, Session&)>& visit);

}  // namespace orderbase::sharded
