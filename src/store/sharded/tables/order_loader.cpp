#include "store/sharded/tables/order_loader.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "orders/order_json.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {

Order parse_document(OrderId id, std::string_view document) {
  Result<Order> order = parse_exported(document);
  if (order && order->id == id) return *std::move(order);
  throw MalformedBytes(fmt::format("the document of order {} cannot be read: {}", id,
                                   order ? "it has another id" : order.error().message));
}

std::string document_of(const Order& order) {
  constexpr std::size_t kUsualBytes = 1024;
  std::string document;
  document.reserve(kUsualBytes);
  json::Writer out(document);
  write_stored(out, order);
  return document;
}

Lookup OrderLoader::query(const Table& table, const std::vector<OrderId>& ids) {
  constexpr std::size_t kMaxLoadedBytes = std::size_t{16} << 20;
  Lookup lookup{.table = &table};
  if (ids.size() > 1) lookup.max_text_bytes = kMaxLoadedBytes / ids.size();
  lookup.keys.reserve(ids.size());
  for (const OrderId id : ids) lookup.keys.push_back({id});
  return lookup;
}

OrderLoader::OrderLoader(Session& session, const Table& table, const std::vector<OrderId>& ids)
    : OrderLoader(session, table) {
  add_rows(session.read(query(table, ids)));
}

void OrderLoader::add_rows(Rows rows) {
  for (Row& row : rows)
    documents_.emplace(number_in(row[OrderCell::kId]), std::move(row[OrderCell::kDocument]));
}

std::optional<Order> OrderLoader::find(OrderId id) const {
  const auto parse = [&](const Cell& document) {
    last_size_ = text_in(document).size();
    return parse_document(id, text_in(document));
  };
  const auto loaded = documents_.find(id);
  if (loaded == documents_.end()) return std::nullopt;
  if (!is_left_out(loaded->second)) return parse(loaded->second);
  const Rows rows = session_->read(query(*table_, {id}));
  if (rows.empty()) return std::nullopt;
  return parse(rows.front()[OrderCell::kDocument]);
}

void visit_orders(
    const Shards& shards, const std::vector<OrderId>& ids,
    const std::function<void(const std::vector<OrderId>&, const OrderLoader&, Session&)>& visit) {
  std::map<Shard, std::vector<OrderId>> by_shard;
  for (const OrderId id : ids) by_shard[shards.of_id(id)].push_back(id);
  for (auto& group : by_shard) {
    std::vector<OrderId>& own = group.second;
    std::ranges::sort(own);
    own.erase(std::unique(own.begin(), own.end()), own.end());
    shards.read(group.first, ReadMode::kLatest,
                [&](Session& session) { visit(own, OrderLoader(session, kOrders, own), session); });
  }
}

}  // namespace orderbase::sharded
