// A tag's rows are sorted as its list is, and have every field that a filter can ask for. So a page
// reads only as far as it reaches, and a count loads no order.

#include <algorithm>

#include "store/sharded/read/matching_orders.h"
#include "store/sharded/read/reads.h"
#include "store/sharded/summary/summary_reader.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

constexpr std::size_t kMinTagRowsAtOnce = 128;
constexpr std::size_t kMaxTagRowsAtOnce = 2048;

bool tag_row_matches(const OrderFilter& filter, const Row& row) {
  return matches_parties(filter, text_in(row[TagCell::kBuyer]), text_in(row[TagCell::kSeller])) &&
         is_any_of(filter.types, text_in(row[TagCell::kType])) &&
         is_any_of(filter.symbols, text_in(row[TagCell::kSymbol])) &&
         is_any_of(filter.statuses, text_in(row[TagCell::kStatus]));
}

// Returns the keys of the next `count` matches within the bounds, after skipping some.
std::vector<OrderKey> next_tagged(const Shards& shards, const ListQuery& query,
                                  const EntrySelection& bounds, std::uint64_t skip,
                                  std::size_t count) {
  const std::string& tag = *query.filter.tag;
  const Scan scan{
      &kTags,
      {{tag}, bounds.from, bounds.to},
      skip > 0 ? kMaxTagRowsAtOnce : std::clamp(count, kMinTagRowsAtOnce, kMaxTagRowsAtOnce),
      query.direction == Direction::kNewestFirst};
  return shards.read(shards.of_name(tag), ReadMode::kLatest, [&](Session& session) {
    std::vector<OrderKey> keys;
    std::uint64_t matches = 0;
    RowCursor rows(session, scan);
    while (const Row* row = keys.size() < count ? rows.next() : nullptr) {
      if (!tag_row_matches(query.filter, *row) || ++matches <= skip) continue;
      keys.push_back({static_cast<Timestamp>(number_in((*row)[TagCell::kCreatedAt])),
                      number_in((*row)[TagCell::kId])});
    }
    return keys;
  });
}

}  // namespace

OrderPage list_by_tag(const Shards& shards, const ListQuery& query) {
  OrderPage page;
  if (query.with_total) {
    page.total = 0;
    for (const Count& one : count_by_tag(shards, query.filter, CountBy::kStatus))
      *page.total += one.count;
  }
  EntrySelection bounds;
  bounds.restrict_to(query.filter.created);
  if (bounds.is_empty) return page;
  PageBudget budget;
  std::optional<OrderKey> after = query.after;
  // An order may no longer match its row, so one round does not always fill the page.
  for (std::uint64_t skip = query.skip; !page.has_more; skip = 0) {
    if (after) bounds.start_after(after->created_at, {after->id}, query.direction);
    const std::size_t wanted = query.limit + 1 - page.orders.size();
    const std::vector<OrderKey> keys = next_tagged(shards, query, bounds, skip, wanted);
    fill_page(shards, query, keys, budget, page);
    if (keys.size() < wanted) break;
    after = keys.back();
  }
  return page;
}

std::vector<Count> count_by_tag(const Shards& shards, const OrderFilter& filter, CountBy by) {
  EntrySelection bounds;
  bounds.restrict_to(filter.created);
  if (bounds.is_empty) return {};
  const std::size_t cell = by == CountBy::kStatus
                               ? TagCell::kStatus
                               : (by == CountBy::kType ? TagCell::kType : TagCell::kSymbol);
  const Scan scan{&kTags, {{*filter.tag}, bounds.from, bounds.to}, kMaxTagRowsAtOnce};
  return shards.read(shards.of_name(*filter.tag), ReadMode::kSnapshot, [&](Session& session) {
    CountsByValue by_value;
    RowCursor rows(session, scan);
    while (const Row* row = rows.next()) {
      if (tag_row_matches(filter, *row)) ++by_value[text_in((*row)[cell])];
    }
    return counts_in(by_value);
  });
}

}  // namespace orderbase::sharded
