#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backoffice/aggregate.h"
#include "backoffice/queries.h"
#include "orders/order.h"

// A group's key is its names and then its symbol, written so that keys sort as their names do.
namespace orderbase::backoffice {

void append_name(std::string& key, std::string_view name);
std::vector<std::string> names_in(std::string_view key);

// What an order adds to one group.
struct Contribution {
  std::string key;
  Decimal amount;
  Decimal settled;
  Decimal quantity;
  bool counts = true;  // an order with several lines of one SKU counts once

  void add_to(Aggregate& aggregate, Sign sign) const;
};

// Replaces `contributions` by the order's one, or by SKU with one for each line that has a SKU.
void find_contributions(const Order& order, std::span<const Dimension> dimensions,
                        const std::optional<std::string>& only_sku,
                        std::vector<Contribution>& contributions);

}  // namespace orderbase::backoffice
