#include "store/sharded/derived.h"

#include "store/sharded/shelf.h"
#include "store/sharded/tables.h"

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

// A confirmation makes no version, so the relay would not bring it.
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

Row list_row(Site site, const Order& order, std::uint32_t version) {
  const bool is_buyers = site == Site::kBuyer;
  const std::string_view role =
      order.buyer == order.seller ? kBothRoles : (is_buyers ? kBuyerRole : kSellerRole);
  return make_row(is_buyers ? order.buyer : order.seller,
                  static_cast<std::uint64_t>(order.created_at), order.id, std::string(role),
                  order.type, order.symbol, order.history[version - 1].status,
                  is_buyers ? order.seller : order.buyer);
}

Row ledger_row(Site site, const Order& order, std::uint32_t version) {
  const bool is_buyers = site == Site::kBuyer;
  const Decimal amount = is_buyers ? -order.posted_by(version) : order.posted_by(version);
  return make_row(is_buyers ? order.buyer : order.seller,
                  static_cast<std::uint64_t>(order.history[version - 1].at), order.id, version,
                  amount.sign() > 0 ? 1U : 0U, is_buyers ? order.seller : order.buyer, order.symbol,
                  amount.to_string());
}

}  // namespace

std::optional<Slot> slot_at(Site site, const Order& order) {
  if (site == Site::kBuyer) return slot_of(order.id);
  if (site == Site::kSeller && order.seller != order.buyer) return slot_of(order.seller);
  if (site == Site::kRef && order.ref) return slot_of(*order.ref);
  return std::nullopt;
}

std::vector<Derived> rows_at(Site site, const Order& order, std::uint32_t stored_version) {
  std::vector<Derived> rows;
  rows.reserve(4);
  if (site != Site::kSeller && order.ref && stored_version == 0)
    rows.push_back({site == Site::kRef ? &kRefLookup : &kRefs, ref_row(order)});
  if (site == Site::kRef) return rows;

  rows.push_back(site == Site::kBuyer ? Derived{&kOrders, order_row(order)}
                                      : Derived{&kCopies, copy_row(order)});
  if (stored_version == 0 || order.history[stored_version - 1].status != order.status())
    rows.push_back({&kLists, list_row(site, order, order.version())});
  for (std::uint32_t version = stored_version + 1; version <= order.version(); ++version) {
    if (order.posted_by(version).is_zero()) continue;
    rows.push_back({&kLedger, ledger_row(site, order, version)});
    if (order.buyer == order.seller)
      rows.push_back({&kLedger, ledger_row(Site::kSeller, order, version)});
  }
  return rows;
}

void post(Site site, const Order& order, std::uint32_t stored_version, Transaction& transaction,
          SummaryWriter& summaries) {
  for (auto& [table, row] : rows_at(site, order, stored_version)) {
    if (table == &kLists && stored_version > 0) {
      summaries.replace(kListSection, list_row(site, order, stored_version), std::move(row));
    } else if (const Section* section = section_of(*table)) {
      // A copy that was deleted looks like one that never came, though its entries were counted.
      const bool may_be_counted =
          site == Site::kSeller && stored_version == 0 && order.version() > 1;
      if (may_be_counted) {
        summaries.overwrite(*section, std::move(row));
      } else {
        summaries.add(*section, std::move(row));
      }
    } else if (site == Site::kBuyer && stored_version == 0) {
      transaction.insert(*table, std::move(row));  // whatever went wrong, it replaces no order
    } else {
      transaction.put(*table, std::move(row));
    }
  }
}

}  // namespace orderbase::sharded
