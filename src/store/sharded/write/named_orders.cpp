#include "store/sharded/write/named_orders.h"

#include <algorithm>

#include "orders/decide.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {

NamedOrders::NamedOrders(Session& session, const std::vector<const Command*>& commands)
    : loader(session, kOrders) {
  std::vector<OrderId> ids;
  Lookup lookup{&kRefs};
  for (const Command* command : commands) {
    if (const std::optional<OrderId> id = id_in(*command)) ids.push_back(*id);
    const std::optional<RefKeyView> ref = ref_in(*command);
    if (ref && std::max({ref->ref.size(), ref->buyer.size(), ref->seller.size()}) <= kMaxNameBytes)
      lookup.keys.push_back(
          {std::string(ref->ref), std::string(ref->buyer), std::string(ref->seller)});
  }
  for (const Row& row : session.read(lookup)) {
    ids.push_back(number_in(row[RefCell::kId]));
    refs.emplace(FullRef(text_in(row[RefCell::kRef]), text_in(row[RefCell::kBuyer]),
                         text_in(row[RefCell::kSeller])),
                 ids.back());
  }
  Rows rows = session.read(OrderLoader::query(kOrders, ids));
  for (const Row& row : rows)
    buyers.emplace(number_in(row[OrderCell::kId]), text_in(row[OrderCell::kBuyer]));
  loader.add_rows(std::move(rows));
}

std::optional<OrderId> NamedOrders::id_of(const RefKeyView& ref) const {
  const auto taken = refs.find(std::tie(ref.ref, ref.buyer, ref.seller));
  return taken == refs.end() ? std::nullopt : std::optional(taken->second);
}

}  // namespace orderbase::sharded
