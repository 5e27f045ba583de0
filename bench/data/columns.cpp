#include "data/columns.h"

#include <algorithm>
#include <string>

#include "json/document.h"
#include "json/objects.h"
#include "json/writer.h"
#include "orders/order_json.h"

namespace orderbase::bench {
namespace {

constexpr auto kSettlingStatuses =
    std::to_array<std::string_view>({"paid", "shipped", "delivered", "completed"});

Decimal refunded_by(const CreateOrder& order) {
  return order.status == "refunded" ? order.amount : order.refunded.value_or(Decimal());
}

std::optional<std::string> canonical_json(std::string_view value) {
  const std::string object = R"({"value":)" + std::string(value) + "}";
  if (!json::Document::parse(object)) return std::nullopt;
  return json::canonical(object);
}

}  // namespace

std::string type_of(const CreateOrder& order) {
  return order.type.value_or("order");
}

std::string status_of(const CreateOrder& order) {
  return order.status.value_or("pending");
}

Decimal settled_by(const CreateOrder& order) {
  const bool settles = std::ranges::count(kSettlingStatuses, status_of(order)) > 0;
  return settles ? order.amount - refunded_by(order) : Decimal();
}

std::string items_json(const Items& items) {
  std::string text;
  json::Writer out(text);
  write_item_list(out, items);
  return text;
}

Row cells_of(const CreateOrder& order) {
  const std::string detail = order.detail.value_or("");
  return {order.ref.value_or(""),
          order.buyer,
          order.seller,
          type_of(order),
          order.symbol,
          status_of(order),
          order.amount.to_string(),
          settled_by(order).to_string(),
          refunded_by(order).to_string(),
          std::to_string(order.created_at.value_or(0)),
          order.items ? items_json(*order.items) : "[]",
          detail.empty() ? "{}" : detail};
}

bool same_cell(CellKind kind, std::string_view left, std::string_view right) {
  if (left == right) return true;
  if (kind == CellKind::kDecimal) {
    const Result<Decimal> first = Decimal::parse(left);
    const Result<Decimal> second = Decimal::parse(right);
    return first && second && *first == *second;
  }
  if (kind == CellKind::kJson) {
    const std::optional<std::string> first = canonical_json(left);
    return first && first == canonical_json(right);
  }
  return false;
}

}  // namespace orderbase::bench
