#pragma once

#include <cstdint>
#include <string_view>

#include "orders/command.h"

// The orders of a shop that takes a commission and keeps its stock in accounts.
namespace orderbase::bench {

inline constexpr std::uint64_t kStockedProducts = 1'000;
inline constexpr std::int64_t kUnitsInStock = 1'000'000'000;  // of each product
// A product is a symbol. Its stock is kept by the party with this before its name.
inline constexpr std::string_view kStockPrefix = "stock:";

// Returns the paid order that stocks a product.
CreateOrder stock_order(std::uint64_t product);

// Returns a pending order with a hold and two legs: a commission from the seller to one account
// that all orders share, and a few units of one product from its stock.
CreateOrder checkout_order(std::uint64_t index);

inline auto& commission_leg(auto& checkout) {
  return checkout.legs->front();
}

inline auto& stock_leg(auto& checkout) {
  return checkout.legs->back();
}

}  // namespace orderbase::bench
