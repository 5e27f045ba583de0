#include "store/sharded/derived_rows.h"

#include "store/sharded/tables/order_loader.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

// A braced list would copy each cell.
template <typename... Cells>
Row make_row(Cells&&... cells) {
  Row row;
  row.reserve(sizeof...(cells));
  (row.emplace_back(std::forward<Cells>(cells)), ...);
  return row;
}

Row order_row(const Order& order) {
  return make_row(order.id, order.version(), order.buyer, order.seller, document_of(order));
}

// The copy leaves out `confirmed_at`. Changing it makes no new version, so the relay would never
// update it.
Row copy_row(const Order& order) {
  if (!order.confirmed_at) return order_row(order);
  Order copy = order;
  copy.confirmed_at.reset();
  return order_row(copy);
}

Row ref_row(const Order& order) {
  return make_row(*order.ref, order.buyer, order.seller, order.id,
                  static_cast<std::uint64_t>(order.created_at));
}

Row list_row(RowOwner owner, const Order& order, std::uint32_t version) {
  const bool is_buyers = owner == RowOwner::kBuyer;
  const std::string_view role =
      order.buyer == order.seller ? kBothRoles : (is_buyers ? kBuyerRole : kSellerRole);
  return make_row(is_buyers ? order.buyer : order.seller,
                  static_cast<std::uint64_t>(order.created_at), order.id, std::string(role),
                  order.type, order.symbol, order.history[version - 1].status,
                  is_buyers ? order.seller : order.buyer);
}

Row ledger_row(RowOwner owner, const Order& order, std::uint32_t version) {
  const bool is_buyers = owner == RowOwner::kBuyer;
  const Decimal amount = is_buyers ? -order.posted_by(version) : order.posted_by(version);
  return make_row(is_buyers ? order.buyer : order.seller,
                  static_cast<std::uint64_t>(order.history[version - 1].at), order.id, version,
                  amount.sign() > 0 ? 1U : 0U, is_buyers ? order.seller : order.buyer, order.symbol,
                  amount.to_string());
}

}  // namespace

std::optional<Slot> slot_for(RowOwner owner, const Order& order) {
  if (owner == RowOwner::kBuyer) return slot_of(order.id);
  if (owner == RowOwner::kSeller && order.seller != order.buyer) return slot_of(order.seller);
  if (owner == RowOwner::kRef && order.ref) return slot_of(*order.ref);
  return std::nullopt;
}

std::vector<DerivedRow> derive_rows(RowOwner owner, const Order& order,
                                    std::uint32_t stored_version) {
  std::vector<DerivedRow> rows;
  rows.reserve(4);
  if (owner != RowOwner::kSeller && order.ref && stored_version == 0)
    rows.push_back({owner == RowOwner::kRef ? &kRefLookup : &kRefs, ref_row(order)});
  if (owner == RowOwner::kRef) return rows;

  rows.push_back(owner == RowOwner::kBuyer ? DerivedRow{&kOrders, order_row(order)}
                                           : DerivedRow{&kCopies, copy_row(order)});
  if (stored_version == 0 || order.history[stored_version - 1].status != order.status())
    rows.push_back({&kLists, list_row(owner, order, order.version())});
  for (std::uint32_t version = stored_version + 1; version <= order.version(); ++version) {
    if (order.posted_by(version).is_zero()) continue;
    rows.push_back({&kLedger, ledger_row(owner, order, version)});
    if (order.buyer == order.seller)
      rows.push_back({&kLedger, ledger_row(RowOwner::kSeller, order, version)});
  }
  return rows;
}

void write_derived_rows(RowOwner owner, const Order& order, std::uint32_t stored_version,
                        Transaction& transaction, SummaryWriter& summaries) {
  for (auto& [table, row] : derive_rows(owner, order, stored_version)) {
    if (table == &kLists && stored_version > 0) {
      summaries.replace(kListIndex, list_row(owner, order, stored_version), std::move(row));
    } else if (const PartyIndex* index = party_index_of(*table)) {
      // The copy may have been deleted, not just never delivered. Its entries would then be in the
      // summaries already, so rebuild those instead of adding to them.
      const bool may_be_counted =
          owner == RowOwner::kSeller && stored_version == 0 && order.version() > 1;
      if (may_be_counted) {
        summaries.overwrite(*index, std::move(row));
      } else {
        summaries.add(*index, std::move(row));
      }
    } else if (owner == RowOwner::kBuyer && stored_version == 0) {
      transaction.insert(*table, std::move(row));  // fails rather than overwrite another order
    } else {
      transaction.put(*table, std::move(row));
    }
  }
}

}  // namespace orderbase::sharded
