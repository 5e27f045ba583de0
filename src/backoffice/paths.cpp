#include "backoffice/paths.h"

#include <utility>

#include <fmt/core.h>

#include "backoffice/amount_key.h"
#include "backoffice/row.h"
#include "backoffice/terms.h"

namespace orderbase::backoffice {
namespace {

constexpr const char* kAlongTimes =
    "orders INDEXED BY by_created_at WHERE created_at >= ? AND created_at < ?";

// It skips from each symbol to the next.
constexpr const char* kAlongAmounts = R"sql(
  (WITH RECURSIVE symbols (name) AS (
     SELECT min(symbol) FROM orders UNION ALL
     SELECT (SELECT min(symbol) FROM orders WHERE symbol > name) FROM symbols WHERE name NOT NULL)
   SELECT name FROM symbols)
  CROSS JOIN orders INDEXED BY by_amount WHERE symbol = name AND amount >= ? AND amount < ?)sql";

AccessPath path_along(const IndexRange& range, SortBy sort) {
  return {"body", sort == SortBy::kAmount ? kAlongAmounts : kAlongTimes, {range.low, range.high}};
}

}  // namespace

IndexRange IndexRange::of(const Filter& filter, SortBy sort) {
  if (sort == SortBy::kCreatedAt) {
    const auto& [from, to] = filter.created;
    return {"created_at", from.value_or(0), to.value_or(kLatestTime + 1), from || to};
  }
  return {"amount", filter.min_amount ? amount_key(*filter.min_amount) : "",
          filter.max_amount ? amount_key(*filter.max_amount) + '\0' : "\xff",
          filter.min_amount || filter.max_amount};
}

sql::Statement AccessPath::open(sql::Connection& db, std::string_view column) const {
  sql::Statement rows = db.prepare(fmt::format("SELECT {} FROM {}", column, source));
  bind_all(rows, parameters);
  return rows;
}

void AccessPath::for_each(sql::Connection& db,
                          const std::function<void(const Order&)>& visit) const {
  sql::Statement rows = open(db, body);
  for (Order order; rows.step();) {
    if (rows.bytes(0).empty()) continue;
    decode_body(rows.bytes(0), order);
    visit(order);
  }
}

void bind_all(sql::Statement& statement, const std::vector<IndexValue>& values) {
  int number = 0;
  for (const IndexValue& value : values)
    std::visit([&](const auto& held) { statement.bind(++number, held); }, value);
}

std::vector<AccessPath> range_paths(const Filter& filter, std::optional<SortBy> except) {
  std::vector<AccessPath> paths;
  for (const SortBy sort : {SortBy::kCreatedAt, SortBy::kAmount}) {
    const IndexRange range = IndexRange::of(filter, sort);
    if (sort != except && range.is_bounded) paths.push_back(path_along(range, sort));
  }
  return paths;
}

AccessPath narrowest_path(const Snapshot& snapshot, const Filter& filter) {
  std::vector<AccessPath> paths = range_paths(filter);
  if (std::string terms = terms_query(snapshot, filter); !terms.empty()) {
    paths.push_back({"body", "terms(?) LEFT JOIN orders ON id = terms.rowid", {std::move(terms)}});
  }
  if (paths.empty()) return {"body", "orders"};
  if (paths.size() == 1) return paths.front();
  std::vector<sql::Statement> runners;
  runners.reserve(paths.size());
  for (const AccessPath& path : paths) runners.push_back(path.open(snapshot.db, "NULL"));
  for (std::size_t turn = 0;; turn = (turn + 1) % paths.size()) {
    if (!runners[turn].step()) return paths[turn];
  }
}

}  // namespace orderbase::backoffice
