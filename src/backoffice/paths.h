#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "backoffice/queries.h"
#include "backoffice/snapshot.h"
#include "backoffice/sqlite.h"

// The access paths to the orders that may match a filter. SQLite's planner knows nothing of how
// many orders a word or a range has, so the paths are raced instead: the one that ends first is the
// narrowest.
namespace orderbase::backoffice {

// A time, or an amount's key.
using IndexValue = std::variant<std::int64_t, std::string>;

// A range of one of the two indexes. The index by amount has that range once for each symbol.
struct IndexRange {
  static IndexRange of(const Filter& filter, SortBy sort);

  const char* column;
  IndexValue low;
  IndexValue high;  // exclusive
  bool is_bounded;
};

struct AccessPath {
  std::string body;    // an expression for an order's body
  std::string source;  // what follows FROM
  std::vector<IndexValue> parameters;

  // Returns a statement with a row for each order.
  sql::Statement open(sql::Connection& db, std::string_view column) const;
  void for_each(sql::Connection& db, const std::function<void(const Order&)>& visit) const;
};

void bind_all(sql::Statement& statement, const std::vector<IndexValue>& values);

// Returns a path for each index, other than `except`, whose range the filter narrows.
std::vector<AccessPath> range_paths(const Filter& filter, std::optional<SortBy> except = {});

AccessPath narrowest_path(const Snapshot& snapshot, const Filter& filter);

}  // namespace orderbase::backoffice
