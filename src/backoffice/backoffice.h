#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "backoffice/queries.h"
#include "base/result.h"
#include "base/time.h"
#include "store/store.h"

namespace orderbase::backoffice {

// How many queries the memory is shared among.
inline constexpr unsigned kQueriesAtOnce = 4;

struct Options {
  std::filesystem::path folder;
  std::size_t memory_bytes = std::size_t{64} << 20;
  std::optional<Timestamp> window_ms;  // older orders are dropped, a day's at a time
  std::chrono::milliseconds deadline = std::chrono::seconds(30);
  TimeZone zone;  // reports in it are the quickest
  Clock clock = system_time;
  std::uintmax_t spare_disk_bytes = 512 << 20;  // it pauses when less than this is free
  std::size_t unrolled_orders = 4'000;          // changes that gather before the rollups take them
};

// Search and reports, from a copy of the orders that follows the change feed on a thread of its
// own. The copy is disposable: when it is missing, damaged or from another store, it starts again.
//
// Queries are safe from any thread, and block. Each reads the copy as of one commit, and ends with
// kUnavailable at the deadline or on `stop`.
class BackOffice {
 public:
  // The source must outlive it. Refuses a copy in a newer format.
  static Result<std::unique_ptr<BackOffice>> open(OrderSource& source, Options options);

  virtual ~BackOffice() = default;

  virtual Result<Answer<OrderPage>> search(const SearchQuery& query,
                                           const std::stop_token& stop) = 0;
  virtual Result<Answer<std::vector<ReportRow>>> report(const ReportQuery& query,
                                                        const std::stop_token& stop) = 0;
  virtual Result<Answer<Status>> status() = 0;
};

}  // namespace orderbase::backoffice
