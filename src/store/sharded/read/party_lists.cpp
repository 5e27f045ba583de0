#include <algorithm>

#include <fmt/core.h>

#include "store/queries.h"
#include "store/sharded/derived_rows.h"
#include "store/sharded/engine/rows.h"
#include "store/sharded/read/matching_orders.h"
#include "store/sharded/read/reads.h"
#include "store/sharded/summary/summary_reader.h"
#include "store/sharded/tables/order_loader.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

struct ListGroup {
  explicit ListGroup(std::string_view group)
      : role(take_field(group)),
        type(take_field(group)),
        symbol(take_field(group)),
        status(group) {}

  std::string_view part(CountBy by) const {
    if (by == CountBy::kStatus) return status;
    return by == CountBy::kType ? type : symbol;
  }

  std::string_view role;
  std::string_view type;
  std::string_view symbol;
  std::string_view status;
};

bool names_two_parties(const OrderFilter& filter, const std::string& subject) {
  return filter.buyer.value_or(subject) != subject || filter.seller.value_or(subject) != subject ||
         filter.party.value_or(subject) != subject;
}

// The result refers to `filter` and `subject`, which must outlive it.
EntrySelection selection_of(const OrderFilter& filter, const std::string& subject) {
  EntrySelection selection;
  selection.restrict_to(filter.created);
  selection.wants_group = [&filter, must_buy = filter.buyer == subject,
                           must_sell = filter.seller == subject](std::string_view text) {
    const ListGroup group(text);
    return !(must_buy && group.role == kSellerRole) && !(must_sell && group.role == kBuyerRole) &&
           is_any_of(filter.types, group.type) && is_any_of(filter.symbols, group.symbol) &&
           is_any_of(filter.statuses, group.status);
  };
  if (!names_two_parties(filter, subject)) return selection;
  selection.wants_entry = [&filter, &subject](const Row& entry) {
    const std::string& other = text_in(entry[ListCell::kCounterparty]);
    const bool is_seller = text_in(entry[ListCell::kRole]) == kSellerRole;
    return (!filter.buyer || filter.buyer == (is_seller ? other : subject)) &&
           (!filter.seller || filter.seller == (is_seller ? subject : other)) &&
           (!filter.party || filter.party == subject || filter.party == other);
  };
  return selection;
}

// Returns the party whose list is read. The buyer is preferred, because its list does not wait for
// the relay.
const std::string& subject_of(const OrderFilter& filter) {
  if (filter.buyer) return *filter.buyer;
  return filter.seller ? *filter.seller : *filter.party;
}

// The seller's shard has a copy of each order, so a seller's list reads no other shard.
void add_orders(Session& session, const Rows& entries, OrderPage& page) {
  const auto is_copy = [](const Row& entry) {
    return text_in(entry[ListCell::kRole]) == kSellerRole;
  };
  std::vector<OrderId> own_ids;
  std::vector<OrderId> copy_ids;
  for (const Row& entry : entries)
    (is_copy(entry) ? copy_ids : own_ids).push_back(number_in(entry[ListCell::kId]));
  const OrderLoader own(session, kOrders, own_ids);
  const OrderLoader copies(session, kCopies, copy_ids);
  PageBudget budget;
  for (const Row& entry : entries) {
    const OrderId id = number_in(entry[ListCell::kId]);
    std::optional<Order> order = (is_copy(entry) ? copies : own).find(id);
    if (!order) throw MalformedBytes(fmt::format("a list has order {}, which is missing", id));
    if (!budget.admits(*order)) {
      page.has_more = true;
      return;
    }
    page.orders.push_back(*std::move(order));
  }
}

}  // namespace

OrderPage list_by_party(const Shards& shards, const ListQuery& query) {
  const std::string& subject = subject_of(query.filter);
  return shards.read(shards.of_name(subject), ReadMode::kSnapshot, [&](Session& session) {
    SummaryReader reader(session, kListIndex, subject);
    EntrySelection selection = selection_of(query.filter, subject);
    OrderPage page;
    if (query.with_total) page.total = count_in(reader.aggregate(selection));
    if (query.after)
      selection.start_after(query.after->created_at, {query.after->id}, query.direction);
    Rows entries = reader.page(selection, query.direction, query.skip, query.limit + 1);
    page.has_more = entries.size() > query.limit;
    if (page.has_more) entries.pop_back();
    add_orders(session, entries, page);
    return page;
  });
}

std::vector<Count> count_by_party(const Shards& shards, const OrderFilter& filter, CountBy by) {
  const std::string& subject = subject_of(filter);
  const GroupTotals totals =
      shards.read(shards.of_name(subject), ReadMode::kSnapshot, [&](Session& session) {
        return SummaryReader(session, kListIndex, subject).aggregate(selection_of(filter, subject));
      });
  CountsByValue by_value;
  for (const auto& [text, count] : totals)
    by_value[std::string(ListGroup(text).part(by))] += count_in(count);
  return counts_in(by_value);
}

}  // namespace orderbase::sharded
