#include "backoffice/group_key.h"

#include <algorithm>

namespace orderbase::backoffice {
namespace {

// A zero ends a name. A SKU may hold any byte, so 0 is written as 1 1, and 1 as 1 2.
constexpr char kEscape = 1;

std::string_view name_in(const Order& order, Dimension dimension, std::string_view sku) {
  switch (dimension) {
    case Dimension::kBuyer:
      return order.buyer;
    case Dimension::kSeller:
      return order.seller;
    case Dimension::kType:
      return order.type;
    case Dimension::kStatus:
      return order.status();
    case Dimension::kSku:
      break;
  }
  return sku;
}

std::string key_of(const Order& order, std::span<const Dimension> dimensions,
                   std::string_view sku) {
  std::string key;
  for (const Dimension dimension : dimensions) append_name(key, name_in(order, dimension, sku));
  append_name(key, order.symbol);
  return key;
}

}  // namespace

void append_name(std::string& key, std::string_view name) {
  for (const char byte : name) {
    const bool is_escaped = byte == 0 || byte == kEscape;
    if (is_escaped) key.push_back(kEscape);
    key.push_back(static_cast<char>(is_escaped ? byte + 1 : byte));
  }
  key.push_back(0);
}

std::vector<std::string> names_in(std::string_view key) {
  std::vector<std::string> names;
  for (ByteReader in(key); !in.at_end();) {
    std::string& name = names.emplace_back();
    while (const std::uint8_t byte = in.byte())
      name.push_back(static_cast<char>(byte == kEscape ? in.byte() - 1 : byte));
  }
  return names;
}

void Contribution::add_to(Aggregate& aggregate, Sign sign) const {
  if (counts) aggregate.count += static_cast<int>(sign);
  aggregate.amount.add(amount, sign);
  aggregate.settled.add(settled, sign);
  aggregate.quantity.add(quantity, sign);
}

void find_contributions(const Order& order, std::span<const Dimension> dimensions,
                        const std::optional<std::string>& only_sku,
                        std::vector<Contribution>& contributions) {
  contributions.clear();
  if (std::ranges::count(dimensions, Dimension::kSku) == 0)
    return contributions.push_back({key_of(order, dimensions, {}), order.amount, order.settled()});

  // A refund names no line, so a line is settled for as long as any of its order is.
  const bool is_settled = !order.settled().is_zero();
  for (const Item& item : order.items) {
    if (!item.sku || (only_sku && *item.sku != *only_sku)) continue;
    const Decimal quantity = item.quantity.value_or(Decimal(1));
    const Decimal amount = item.price ? quantity * *item.price : Decimal();
    contributions.push_back(
        {key_of(order, dimensions, *item.sku), amount, is_settled ? amount : Decimal(), quantity});
  }
  std::ranges::sort(contributions, {}, &Contribution::key);
  for (std::size_t i = 1; i < contributions.size(); ++i)
    contributions[i].counts = contributions[i].key != contributions[i - 1].key;
}

}  // namespace orderbase::backoffice
