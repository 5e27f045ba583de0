#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "api/context/call.h"
#include "api/context/worker_pool.h"
#include "base/result.h"
#include "store/store.h"

// Streams the rows of a ledger snapshot as CSV, one page at a time. The next page is read once the
// last has been sent, so a slow client holds no thread and only one page.
namespace orderbase::api {

struct CsvPage {
  std::string rows;
  bool has_more = false;
};

struct CsvTable {
  std::string_view file_name;  // a literal
  std::string_view heading;    // a literal: the columns' names, with commas between
  // Each call returns the page after the one before.
  std::function<Result<CsvPage>(const LedgerReader&)> next_page;
};

// Whether the query has format=csv. It then refuses the parameters of a page.
Result<bool> asks_for_csv(const Query& query);

// Reads the pages in `pool`. An error in the first page is an ordinary reply, and a later one
// resets the connection.
Result<> stream_csv(const StoreCall& call, WorkerPool& pool, CsvTable table);

}  // namespace orderbase::api
