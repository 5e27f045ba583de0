#include "store/sharded/shelf.h"

#include <algorithm>

#include <fmt/core.h>

#include "orders/export_json.h"
#include "store/sharded/tables.h"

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

Lookup Shelf::query(const Table& table, const std::vector<OrderId>& ids) {
  constexpr std::size_t kShelfBytes = std::size_t{16} << 20;
  Lookup lookup{.table = &table};
  if (ids.size() > 1) lookup.max_text_bytes = kShelfBytes / ids.size();
  lookup.keys.reserve(ids.size());
  for (const OrderId id : ids) lookup.keys.push_back({id});
  return lookup;
}

Shelf::Shelf(Session& session, const Table& table, const std::vector<OrderId>& ids)
    : Shelf(session, table) {
  stock(session.read(query(table, ids)));
}

void Shelf::stock(Rows rows) {
  for (Row& row : rows)
    documents_.emplace(number_in(row[OrderCell::kId]), std::move(row[OrderCell::kDocument]));
}

std::optional<Order> Shelf::find(OrderId id) const {
  const auto parse = [&](const Cell& document) {
    last_size_ = text_in(document).size();
    return parse_document(id, text_in(document));
  };
  const auto stocked = documents_.find(id);
  if (stocked == documents_.end()) return std::nullopt;
  if (!is_left_out(stocked->second)) return parse(stocked->second);
  const Rows rows = session_->read(query(*table_, {id}));
  if (rows.empty()) return std::nullopt;
  return parse(rows.front()[OrderCell::kDocument]);
}

}  // namespace orderbase::sharded
