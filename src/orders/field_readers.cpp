#include "orders/field_readers.h"

#include <array>

#include <fmt/core.h>

#include "json/fields.h"
#include "json/writer.h"

namespace orderbase {
namespace {

using json::Field;
using json::inside;
using json::kInto;
using json::read_is_array;
using json::read_object;
using json::read_text;
using json::Type;

// Owns the text of the detail, which an Item only views.
struct ItemBody : Item {
  std::string detail_text;
};

constexpr auto kItemFields = std::to_array<Field<ItemBody>>({
    {"sku", kInto<&Item::sku, read_text>},
    {"name", kInto<&Item::name, read_text>},
    {"quantity", kInto<&Item::quantity, read_decimal>},
    {"price", kInto<&Item::price, read_decimal>},
    {"detail", kInto<&ItemBody::detail_text, read_detail>},
});

}  // namespace

Result<Decimal> read_decimal(json::Value value) {
  if (value.type() == Type::kString) return Decimal::parse(value.text(), value.key());
  if (value.type() == Type::kNumber) return Decimal::parse_number(value.text(), value.key());
  return invalid_parameter(value.key(), "must be a decimal such as \"12.50\"");
}

Result<std::string> read_detail(json::Value value) {
  if (!value.is_object()) return invalid_parameter(value.key(), "must be an object");
  return value.empty() ? std::string() : json::to_string(value);
}

Result<Items> read_items(json::Value value) {
  TRY(read_is_array(value));
  Items items;
  items.reserve_bytes(value.text_bytes());
  for (const json::Value element : value) {
    Result<ItemBody> item = read_object(element, kItemFields);
    if (!item) return inside(std::move(item.error()), fmt::format("items[{}]", items.size()));
    item->detail = item->detail_text;
    items.push_back(*item);
  }
  return items;
}

}  // namespace orderbase
