#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "store/page_budget.h"
#include "store/sharded/book.h"
#include "store/sharded/derived.h"
#include "store/sharded/lines.h"
#include "store/sharded/lists.h"
#include "store/sharded/shelf.h"
#include "store/sharded/tables.h"

namespace orderbase::sharded {
namespace {

struct ListKind {
  explicit ListKind(std::string_view kind)
      : role(take_field(kind)), type(take_field(kind)), symbol(take_field(kind)), status(kind) {}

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

// The filter and the subject must outlive it.
Selection selection_of(const OrderFilter& filter, const std::string& subject) {
  Selection selection;
  selection.restrict_to(filter.created);
  selection.wants_kind = [&filter, must_buy = filter.buyer == subject,
                          must_sell = filter.seller == subject](std::string_view text) {
    const ListKind kind(text);
    return !(must_buy && kind.role == kSellerRole) && !(must_sell && kind.role == kBuyerRole) &&
           is_any_of(filter.types, kind.type) && is_any_of(filter.symbols, kind.symbol) &&
           is_any_of(filter.statuses, kind.status);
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

// Whose list is read. The buyer's is the one that has every acknowledged write.
const std::string& subject_of(const OrderFilter& filter) {
  if (filter.buyer) return *filter.buyer;
  return filter.seller ? *filter.seller : *filter.party;
}

// The seller has a copy of each order, so that its list needs no other shard.
void add_orders(Session& session, const Rows& entries, OrderPage& page) {
  const auto is_copy = [](const Row& entry) {
    return text_in(entry[ListCell::kRole]) == kSellerRole;
  };
  std::vector<OrderId> own_ids;
  std::vector<OrderId> copy_ids;
  for (const Row& entry : entries)
    (is_copy(entry) ? copy_ids : own_ids).push_back(number_in(entry[ListCell::kId]));
  const Shelf own(session, kOrders, own_ids);
  const Shelf copies(session, kCopies, copy_ids);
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
  return shards.read(shards.of_name(subject), View::kSnapshot, [&](Session& session) {
    Book book(session, kListSection, subject);
    Selection selection = selection_of(query.filter, subject);
    OrderPage page;
    if (query.with_total) page.total = count_in(book.tally(selection));
    if (query.after)
      selection.start_after(query.after->created_at, {query.after->id}, query.direction);
    Rows entries = book.page(selection, query.direction, query.skip, query.limit + 1);
    page.has_more = entries.size() > query.limit;
    if (page.has_more) entries.pop_back();
    add_orders(session, entries, page);
    return page;
  });
}

std::vector<Count> count_by_party(const Shards& shards, const OrderFilter& filter, CountBy by) {
  const std::string& subject = subject_of(filter);
  const Tally tally = shards.read(shards.of_name(subject), View::kSnapshot, [&](Session& session) {
    return Book(session, kListSection, subject).tally(selection_of(filter, subject));
  });
  std::map<std::string_view, std::uint64_t> by_value;
  for (const auto& [text, count] : tally) by_value[ListKind(text).part(by)] += count_in(count);
  std::vector<Count> counts;
  counts.reserve(by_value.size());
  for (const auto& [value, count] : by_value) counts.push_back({std::string(value), count});
  return counts;
}

}  // namespace orderbase::sharded
