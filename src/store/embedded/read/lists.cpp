#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "store/embedded/index/entries.h"
#include "store/embedded/index/ref_filter.h"
#include "store/embedded/keys.h"
#include "store/embedded/read/queries.h"
#include "store/embedded/tree/category_map.h"
#include "store/embedded/tree/reader.h"
#include "store/queries.h"

namespace orderbase::embedded {
namespace {

using Counts = std::map<std::string, std::int64_t, std::less<>>;
// Takes the position of each order of a page in turn, and returns whether it wants another.
using PageSink = std::function<bool(Position)>;

// Reading this many orders is cheaper than comparing the lengths of two lists.
constexpr std::uint64_t kFewOrders = 16;

// The orders with one ref. There are usually one or two, so they are read and sorted each time.
class RefList {
 public:
  RefList(const StoreView& view, const OrderFilter& filter) : view_(view), filter_(filter) {}

  std::uint64_t total() const {
    std::uint64_t total = 0;
    for_each([&total](const Record& /*record*/) { ++total; });
    return total;
  }

  Counts counts(CountBy by) const {
    Counts counts;
    for_each([&](const Record& record) {
      const Order& order = record.order;
      ++counts[by == CountBy::kType     ? order.type
               : by == CountBy::kSymbol ? order.symbol
                                        : order.status()];
    });
    return counts;
  }

  void page(const ListQuery& query, const PageSink& take) const {
    const auto precedes = [&query](const OrderKey& left, const OrderKey& right) {
      return query.direction == Direction::kOldestFirst ? left < right : right < left;
    };
    std::vector<std::pair<OrderKey, Position>> found;
    for_each([&](const Record& record) {
      const OrderKey key{record.order.created_at, record.order.id};
      if (!query.after || precedes(*query.after, key)) found.emplace_back(key, record.position);
    });
    std::ranges::sort(found, precedes, &std::pair<OrderKey, Position>::first);
    for (std::uint64_t i = query.skip; i < found.size(); ++i) {
      if (!take(found[i].second)) return;
    }
  }

 private:
  void for_each(const std::function<void(const Record&)>& visit) const {
    const auto visit_match = [&](const Record& record) {
      if (filter_.matches(record.order)) visit(record);
    };
    const std::string& ref = filter_.ref.value();
    if (!filter_.buyer || !filter_.seller) return view_.for_each_with_ref(ref, visit_match);
    if (const auto only = view_.find_by_ref(ref, *filter_.buyer, *filter_.seller))
      visit_match(*only);
  }

  const StoreView& view_;
  const OrderFilter& filter_;
};

// The orders of one party or one tag, from its tree.
class TreeList {
 public:
  // `side` is kBuyer, kSeller or, for either side, kBoth.
  TreeList(const StoreView& view, const OrderFilter& filter, std::string_view root, Role side)
      : labels_(view.log.dictionaries().labels), tree_(view.tables, root) {
    entry_query_.restrict_to(filter.created);
    entry_query_.categories = {side, TokenSet(filter.types, labels_),
                               TokenSet(filter.symbols, labels_),
                               TokenSet(filter.statuses, labels_)};
  }

  void keep_only(std::function<bool(const Entry&)> wanted) {
    entry_query_.wants_entry = std::move(wanted);
  }

  // Tests the whole filter too, which reads each order that the tree alone does not rule out.
  void keep_matches(const StoreView& view, const OrderFilter& filter) {
    keep_only([&view, &filter, earlier = std::move(entry_query_.wants_entry)](const Entry& entry) {
      return (!earlier || earlier(entry)) &&
             filter.matches(view.log.at(ListPayload::decode(entry).position).order);
    });
  }

  std::uint64_t total() const { return tree_.count(entry_query_); }

  Counts counts(CountBy by) const {
    CategoryMap<std::int64_t> by_token;
    const SymbolDetail symbol_detail =
        by == CountBy::kSymbol ? SymbolDetail::kEachSymbol : SymbolDetail::kCatchAllIsEnough;
    tree_.aggregate(entry_query_, symbol_detail, [&](const Aggregate& aggregate) {
      const Category category = Category::decode(aggregate.category);
      const std::string_view token = by == CountBy::kType     ? category.type
                                     : by == CountBy::kSymbol ? category.symbol
                                                              : category.status;
      by_token[token] += aggregate.count;
    });
    Counts counts;
    for (const auto& [token, count] : by_token) counts[text_of(token, labels_)] = count;
    return counts;
  }

  void page(const ListQuery& query, const PageSink& take) const {
    EntryQuery rest = entry_query_;
    if (query.after) rest.start_after(entry_key(*query.after), query.direction);
    tree_.scan(rest, query.direction, query.skip,
               [&take](const Entry& entry) { return take(ListPayload::decode(entry).position); });
  }

 private:
  const Dictionary& labels_;
  TreeReader tree_;
  EntryQuery entry_query_;
};

// A buyer and seller pair has no index. The buyer's entries name the seller, so they are scanned,
// unless the seller has so few orders that reading each one is faster.
TreeList pair_list(const StoreView& view, const OrderFilter& filter, std::string_view buyer,
                   std::string_view seller) {
  constexpr std::uint64_t kEntriesPerOrderRead = 64;
  TreeList purchases(view, filter, root_key(buyer), Role::kBuyer);
  if (const std::uint64_t break_even = purchases.total() / kEntriesPerOrderRead; break_even > 0) {
    if (TreeList sales(view, filter, root_key(seller), Role::kSeller); sales.total() < break_even) {
      sales.keep_only([&view, buyer](const Entry& entry) {
        return view.log.at(ListPayload::decode(entry).position).order.buyer == buyer;
      });
      return sales;
    }
  }
  purchases.keep_only([token = view.log.dictionaries().sellers.token(seller)](const Entry& entry) {
    return ListPayload::decode(entry).seller == token;
  });
  return purchases;
}

TreeList party_list(const StoreView& view, const OrderFilter& filter) {
  const auto& [buyer, seller, party] = std::tie(filter.buyer, filter.seller, filter.party);
  // A party that is neither of the named sides must be the other one.
  const bool party_adds = party && party != buyer && party != seller;
  if (buyer && seller) {
    TreeList pair = pair_list(view, filter, *buyer, *seller);
    if (party_adds) pair.keep_only([](const Entry& /*entry*/) { return false; });
    return pair;
  }
  if (buyer)
    return party_adds ? pair_list(view, filter, *buyer, *party)
                      : TreeList(view, filter, root_key(*buyer), Role::kBuyer);
  if (seller)
    return party_adds ? pair_list(view, filter, *party, *seller)
                      : TreeList(view, filter, root_key(*seller), Role::kSeller);
  return {view, filter, root_key(party.value()), Role::kBoth};
}

bool names_a_party(const OrderFilter& filter) {
  return filter.buyer || filter.seller || filter.party;
}

// The list of the filter's party or of its tag, whichever is shorter. It ignores a ref.
TreeList tree_list(const StoreView& view, const OrderFilter& filter) {
  if (!filter.tag) return party_list(view, filter);
  TreeList tagged(view, filter, tag_root_key(*filter.tag), Role::kBoth);
  if (!names_a_party(filter)) return tagged;
  // Counting a pair's orders can cost more than reading a few.
  if (const std::uint64_t total = tagged.total(); total >= kFewOrders) {
    if (TreeList own = party_list(view, filter); own.total() < total) {
      own.keep_matches(view, filter);
      return own;
    }
  }
  tagged.keep_matches(view, filter);
  return tagged;
}

// If every buyer numbers its own orders, a ref can have far more orders than the party or the tag.
std::optional<TreeList> tree_list_if_shorter(const StoreView& view, const OrderFilter& filter) {
  const std::string& ref = filter.ref.value();
  if ((!names_a_party(filter) && !filter.tag) || (filter.buyer && filter.seller))
    return std::nullopt;
  if (view.count_with_ref(ref, kFewOrders) < kFewOrders) return std::nullopt;
  TreeList list = tree_list(view, filter);
  if (const std::uint64_t total = list.total(); view.count_with_ref(ref, total) < total)
    return std::nullopt;
  list.keep_matches(view, filter);
  return list;
}

// Calls `read` with the list that answers the filter most quickly.
template <typename Read>
auto with_list(const StoreView& view, const OrderFilter& filter, const Read& read) {
  if (!filter.ref) return read(tree_list(view, filter));
  if (const std::optional<TreeList> list = tree_list_if_shorter(view, filter)) return read(*list);
  return read(RefList(view, filter));
}

template <typename List>
OrderPage read_page(const StoreView& view, const List& list, const ListQuery& query) {
  OrderPage page;
  if (query.with_total) page.total = list.total();
  // Collects and prefetches all positions first, so that the cache misses overlap.
  std::vector<Position> positions;
  list.page(query, [&](Position position) {
    view.log.cache().prefetch(position);
    positions.push_back(position);
    return positions.size() <= query.limit;
  });
  page.orders.reserve(positions.size());
  PageBudget budget;
  for (std::size_t i = 0; i < std::min(positions.size(), query.limit); ++i) {
    Record record = view.log.at(positions[i]);
    if (!budget.admits(record.order)) break;
    page.orders.push_back(std::move(record.order));
  }
  page.has_more = page.orders.size() < positions.size();
  return page;
}

}  // namespace

OrderPage list_orders(const StoreView& view, const ListQuery& query) {
  return with_list(view, query.filter,
                   [&](const auto& list) { return read_page(view, list, query); });
}

std::vector<Count> count_orders(const StoreView& view, const OrderFilter& filter, CountBy by) {
  const Counts counts = with_list(view, filter, [by](const auto& list) { return list.counts(by); });
  std::vector<Count> present;
  for (const auto& [value, count] : counts) {
    if (count > 0) present.push_back({value, static_cast<std::uint64_t>(count)});
  }
  return present;
}

std::vector<OrderId> read_due_orders(const StoreView& view, Timestamp now, std::size_t limit) {
  EntryQuery due;
  due.restrict_to({.to = now + 1});
  std::vector<OrderId> ids;
  TreeReader(view.tables, kExpiryRootKey)
      .scan(due, Direction::kOldestFirst, 0, [&](const Entry& entry) {
        if (ids.size() < limit) ids.push_back(entry.key.order_id);
        return ids.size() < limit;
      });
  return ids;
}

// A seek reads a block of each of RocksDB's runs, so the filter first rules out most new refs.
// Opening a cursor costs more still, so one cursor visits the others in sorted order.
std::vector<OtherBuyer> read_other_buyers(const StoreSnapshot& snapshot,
                                          std::span<const RefKey> keys) {
  const StoreView view = snapshot.view();
  const std::shared_ptr<const RefFilter> filter = snapshot.ref_filter.lock();
  std::vector<std::pair<std::string, std::size_t>> prefixes;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    std::string prefix = ref_prefix(view.ref_seed, keys[i].ref);
    if (!filter || filter->may_have_prefix(prefix)) prefixes.emplace_back(std::move(prefix), i);
  }
  if (prefixes.empty()) return {};
  std::ranges::sort(prefixes);

  std::vector<OtherBuyer> others;
  kv::Cursor stored = view.tables.stored().scan(Table::kRefs, {});
  for (const auto& [prefix, index] : prefixes) {
    if (stored.valid() && stored.key() < prefix) stored.seek(prefix);
    const bool is_stored = stored.valid() && stored.key().starts_with(prefix);
    if (!is_stored && view.tables.read_unflushed(Table::kRefGroups, prefix).empty()) continue;

    const RefKey& key = keys[index];
    if (view.find_by_ref(key.ref, key.buyer, key.seller)) continue;
    if (std::optional<Record> other = view.find_by_ref_and_seller(key.ref, key.seller))
      others.push_back({index, other->order.id, std::move(other->order.buyer)});
  }
  return others;
}

}  // namespace orderbase::embedded
