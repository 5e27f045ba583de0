#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "orders/order.h"
#include "store/sharded/engine.h"

namespace orderbase::sharded {

// Throws MalformedBytes unless the document is that order's.
Order parse_document(OrderId id, std::string_view document);
std::string document_of(const Order& order);

// Some orders of kOrders or kCopies, in bounded memory: the small ones come in one round trip,
// and each large one when it is asked for.
class Shelf {
 public:
  static Lookup query(const Table& table, const std::vector<OrderId>& ids);

  // The session must outlive it.
  Shelf(Session& session, const Table& table) : session_(&session), table_(&table) {}
  Shelf(Session& session, const Table& table, const std::vector<OrderId>& ids);

  // Takes the rows of a query.
  void stock(Rows rows);

  bool has(OrderId id) const { return documents_.contains(id); }
  // Nothing for an id that was not asked for, or has no row.
  std::optional<Order> find(OrderId id) const;
  // Of the document that was last found.
  std::size_t last_size() const { return last_size_; }

 private:
  Session* session_;
  const Table* table_;
  std::unordered_map<OrderId, Cell> documents_;
  mutable std::size_t last_size_ = 0;
};

}  // namespace orderbase::sharded
