#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "orders/order.h"
#include "store/sharded/summary_writer.h"

// The rows that follow from an order. Writes, the relay, checks and repairs all get them here.
namespace orderbase::sharded {

// Whose slot decides the shard that a row is in.
enum class Site : std::uint8_t { kBuyer, kSeller, kRef };

inline constexpr std::array kSites{Site::kBuyer, Site::kSeller, Site::kRef};

inline constexpr std::string_view kBuyerRole = "buyer";
inline constexpr std::string_view kSellerRole = "seller";
inline constexpr std::string_view kBothRoles = "both";

// Nothing if the order has no rows there: it has no ref, or its buyer is its seller.
std::optional<Slot> slot_at(Site site, const Order& order);

struct Derived {
  const Table* table;
  Row row;
};

// Those that differ from the rows of an earlier version, the order's own included.
std::vector<Derived> rows_at(Site site, const Order& order, std::uint32_t stored_version = 0);

// Writes them.
void post(Site site, const Order& order, std::uint32_t stored_version, Transaction& transaction,
          SummaryWriter& summaries);

}  // namespace orderbase::sharded
