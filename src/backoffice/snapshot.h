#pragma once

#include <cstddef>

#include "backoffice/queries.h"
#include "backoffice/schema.h"
#include "backoffice/sqlite.h"
#include "base/result.h"

// The queries, on the copy as of one commit. They throw sql::Failure or MalformedBytes.
namespace orderbase::backoffice {

struct Snapshot {
  sql::Connection& db;
  CopyState state;
  std::size_t memory_bytes;  // for one query
};

// Without the total.
OrderPage search_page(const Snapshot& snapshot, const SearchQuery& query);
std::uint64_t count_matches(const Snapshot& snapshot, const Filter& filter);

// kTooLarge for more rows than one reply may have.
Result<std::vector<ReportRow>> make_report(const Snapshot& snapshot, const ReportQuery& query);

}  // namespace orderbase::backoffice
