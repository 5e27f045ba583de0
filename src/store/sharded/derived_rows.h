#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "orders/order.h"
#include "store/sharded/summary/summary_writer.h"

// The rows that are derived from an order. Writes, the relay, verify and repair all compute them
// here.
namespace orderbase::sharded {

// Which name decides the shard that a row is stored in.
enum class RowOwner : std::uint8_t { kBuyer, kSeller, kRef };

inline constexpr std::array kRowOwners{RowOwner::kBuyer, RowOwner::kSeller, RowOwner::kRef};

inline constexpr std::string_view kBuyerRole = "buyer";
inline constexpr std::string_view kSellerRole = "seller";
inline constexpr std::string_view kBothRoles = "both";

// Returns nothing if that owner has no rows: the order has no ref, or its buyer is its seller.
std::optional<Slot> slot_for(RowOwner owner, const Order& order);

struct DerivedRow {
  const Table* table;
  Row row;
};

// Returns the owner's rows that are new or have changed since `stored_version`, including the row
// of the order itself. With version 0 it returns them all.
std::vector<DerivedRow> derive_rows(RowOwner owner, const Order& order,
                                    std::uint32_t stored_version = 0);

// Writes the rows of derive_rows(), and passes their entries to `summaries`.
void write_derived_rows(RowOwner owner, const Order& order, std::uint32_t stored_version,
                        Transaction& transaction, SummaryWriter& summaries);

}  // namespace orderbase::sharded
