#include "data/checkouts.h"

#include <string>
#include <vector>

#include <fmt/core.h>

#include "data/orders.h"
#include "generator/random.h"

namespace orderbase::bench {
namespace {

std::string product_symbol(std::uint64_t product) {
  return fmt::format("P{}", product);
}

std::string stock_party(std::uint64_t product) {
  return std::string(kStockPrefix) + product_symbol(product);
}

}  // namespace

CreateOrder stock_order(std::uint64_t product) {
  return {.buyer = "supplier",
          .seller = stock_party(product),
          .symbol = product_symbol(product),
          .amount = Decimal(kUnitsInStock),
          .status = "paid"};
}

CreateOrder checkout_order(std::uint64_t index) {
  constexpr std::uint64_t kStockSeed = 17;
  constexpr std::uint64_t kBestSellers = 32;
  generator::Random random(kStockSeed, index);
  const std::uint64_t product = random.skewed(kStockedProducts, kBestSellers);
  const auto units = static_cast<std::int64_t>(1 + random.below(3));

  CreateOrder order = Orders(0, /*large_seller_share=*/0).at(index);
  order.symbol = "USD";  // with several symbols, the commissions would go to several accounts
  order.status.reset();
  order.created_at.reset();
  order.hold = true;
  order.legs = std::vector<LegRequest>{
      {.name = "commission", .to = "platform", .amount = order.amount * Decimal(8, 2)},
      {.name = "stock",
       .from = stock_party(product),
       .to = "sold",
       .symbol = product_symbol(product),
       .amount = Decimal(units)}};
  return order;
}

}  // namespace orderbase::bench
