// A page of a search. Where many orders match, walking the sorted index soon fills it. Where few
// do, a prefilter soon has them all, and they are sorted. Both are tried at once.

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <tuple>

#include <fmt/core.h>

#include "backoffice/amount_key.h"
#include "backoffice/matcher.h"
#include "backoffice/paths.h"
#include "backoffice/prefilter.h"
#include "backoffice/row.h"
#include "backoffice/snapshot.h"
#include "backoffice/terms.h"
#include "backoffice/top_n.h"
#include "store/queries.h"

namespace orderbase::backoffice {
namespace {

using Stopwatch = std::chrono::steady_clock;

// Prefilters start only after this many misses, because looking up a short word is costly.
constexpr std::size_t kHeadStart = 500;
constexpr std::size_t kStepsPerSlice = 64;
// About what it takes to read an order by id, when now and then one is not in memory.
constexpr std::chrono::microseconds kTimeToSortOne(12);

class PageFinder {
 public:
  PageFinder(const Snapshot& snapshot, const SearchQuery& query)
      : snapshot_(snapshot),
        db_(snapshot.db),
        memory_bytes_(snapshot.memory_bytes),
        query_(query),
        matcher_(query.filter),
        wanted_(query.skip + query.limit + 1),
        read_(db_.prepare("SELECT body FROM orders WHERE id = ?")) {}

  // Returns the ids of the skipped orders, the page, and one more.
  std::vector<OrderId> find() {
    std::vector<OrderId> ids;
    for (std::size_t misses = 0; ids.size() < wanted_ && step();) {
      const OrderId id = walk_->integer(1);
      const auto rules_out = [id](const TimedPrefilter& one) {
        return one.prefilter->rules_out(id);
      };
      if (std::ranges::none_of(prefilters_, rules_out) && matcher_.matches(read(id))) {
        ids.push_back(id);
      } else if (++misses == kHeadStart) {
        open_prefilters(id);
      } else if (misses % kStepsPerSlice == 0) {
        if (Prefilter* winner = advance_prefilters()) return sort_matches(*winner);
      }
    }
    return ids;
  }

  // Valid until the next call.
  const Order& read(OrderId id) {
    decode_body(read_.with(id).step() ? read_.bytes(0) : "", order_);
    return order_;
  }

 private:
  struct TimedPrefilter {
    std::unique_ptr<Prefilter> prefilter;
    Stopwatch::duration used{};
    std::optional<Stopwatch::duration> wins_at;
  };

  void open_prefilters(OrderId reached) {
    for (AccessPath& path : range_paths(query_.filter, query_.sort))
      prefilters_.push_back(
          {std::make_unique<RangePrefilter>(db_, std::move(path), memory_bytes_)});
    if (const std::string terms = terms_query(snapshot_, query_.filter); !terms.empty()) {
      prefilters_.push_back({std::make_unique<TermPrefilter>(
          db_, terms, reached, query_.ascending, memory_bytes_,
          [this](OrderId id) -> const Order& { return read(id); })});
    }
    slice_ended_ = Stopwatch::now();
  }

  // Each prefilter gets as much time as the walk has had, because nothing tells what a step will
  // cost. When one has ended, the walk gets as long again as sorting that prefilter's orders would
  // take.
  Prefilter* advance_prefilters() {
    if (prefilters_.empty()) return nullptr;
    walked_ += Stopwatch::now() - slice_ended_;
    for (TimedPrefilter& one : prefilters_) {
      while (!one.wins_at && one.used < walked_) {
        const Stopwatch::time_point started = Stopwatch::now();
        if (const auto count = one.prefilter->advance())
          one.wins_at = walked_ + *count * kTimeToSortOne;
        one.used += Stopwatch::now() - started;
      }
      if (one.wins_at && walked_ >= *one.wins_at) return one.prefilter.get();
    }
    slice_ended_ = Stopwatch::now();
    return nullptr;
  }

  bool step() {
    while (!walk_ || !walk_->step()) {
      const bool has_more = query_.sort == SortBy::kAmount ? choose_next_symbol() : !walk_;
      if (!has_more) return false;
      walk_ = open_walk();
    }
    return true;
  }

  bool choose_next_symbol() {
    sql::Statement next =
        db_.prepare("SELECT symbol FROM orders WHERE symbol >= ? ORDER BY symbol");
    std::string least = !walk_ && query_.after ? query_.after->symbol : symbol_ + '\0';
    for (; next.with(least).step(); least = symbol_ + '\0') {
      symbol_ = next.bytes(0);
      if (is_any_of(query_.filter.symbols, symbol_)) return true;
    }
    return false;
  }

  // The orders that tie with the cursor are a range of their own, since they may be millions.
  sql::Statement open_walk() const {
    IndexRange range = IndexRange::of(query_.filter, query_.sort);
    const bool by_time = query_.sort == SortBy::kCreatedAt;
    const std::string select =
        fmt::format("SELECT {0}, id FROM orders INDEXED BY by_{0} WHERE {1}{0}", range.column,
                    by_time ? "" : "symbol = ?1 AND ");
    std::string text = fmt::format("{} >= ?2 AND {} < ?3", select, range.column);
    std::vector<IndexValue> ties;
    const std::optional<SortKey>& after = query_.after;
    if (after && (by_time || after->symbol == symbol_)) {
      const std::string amount = amount_key(after->amount);
      ties = {by_time ? IndexValue(after->created_at) : amount,
              static_cast<std::int64_t>(after->id)};
      const IndexValue next = by_time ? IndexValue(after->created_at + 1) : amount + '\0';
      if (query_.ascending) range.low = std::max(range.low, next);
      if (!query_.ascending) range.high = std::min(range.high, ties.front());
      text += fmt::format(" UNION ALL {} = ?4 AND id {} ?5", select, query_.ascending ? '>' : '<');
    }
    sql::Statement walk = db_.prepare(
        fmt::format("{0} ORDER BY 1 {1}, 2 {1}", text, query_.ascending ? "ASC" : "DESC"));
    ties.insert(ties.begin(), {symbol_, range.low, range.high});
    bind_all(walk, ties);
    return walk;
  }

  bool precedes(const SortKey& left, const SortKey& right) const {
    if (query_.sort == SortBy::kAmount && left.symbol != right.symbol)
      return left.symbol < right.symbol;
    const std::strong_ordering order =
        query_.sort == SortBy::kCreatedAt
            ? std::tie(left.created_at, left.id) <=> std::tie(right.created_at, right.id)
            : std::tie(left.amount, left.id) <=> std::tie(right.amount, right.id);
    return query_.ascending ? std::is_lt(order) : std::is_gt(order);
  }

  std::vector<OrderId> sort_matches(Prefilter& candidates) const {
    const auto by_key = [this](const SortKey& left, const SortKey& right) {
      return precedes(left, right);
    };
    TopN<SortKey, decltype(by_key)> top(wanted_, by_key);
    candidates.for_each([&](const Order& order) {
      SortKey key = SortKey::of(order);
      if (query_.after && !precedes(*query_.after, key)) return;
      if (top.would_take(key) && matcher_.matches(order)) top.take(std::move(key));
    });
    std::vector<OrderId> ids;
    for (const SortKey& key : std::move(top).sorted()) ids.push_back(key.id);
    return ids;
  }

  const Snapshot& snapshot_;
  sql::Connection& db_;
  std::size_t memory_bytes_;
  const SearchQuery& query_;
  Matcher matcher_;
  std::size_t wanted_;
  sql::Statement read_;
  std::optional<sql::Statement> walk_;
  std::string symbol_;  // the symbol that a walk by amount is in
  Order order_;
  std::vector<TimedPrefilter> prefilters_;
  Stopwatch::duration walked_{};
  Stopwatch::time_point slice_ended_;
};

}  // namespace

OrderPage search_page(const Snapshot& snapshot, const SearchQuery& query) {
  PageFinder finder(snapshot, query);
  const std::vector<OrderId> ids = finder.find();
  OrderPage page;
  PageBudget budget;
  for (std::size_t i = query.skip; i < ids.size() && !page.has_more; ++i) {
    const Order& order = finder.read(ids[i]);
    page.has_more = page.orders.size() == query.limit || !budget.admits(order);
    if (!page.has_more) page.orders.push_back(order);
  }
  return page;
}

}  // namespace orderbase::backoffice
