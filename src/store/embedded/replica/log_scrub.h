#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/result.h"
#include "replication/shared_log.h"
#include "store/embedded/log/page.h"

namespace orderbase::embedded {

// The markers of the latest erasures. A log that loses writes gets their details back, and a new
// leader follows every loss of entries. So they are scrubbed again after each fence.
struct RecentErasures {
  void add(std::string_view marker);

  std::atomic<bool> are_due = false;
  std::deque<std::string> markers;  // for the purge thread
  std::size_t bytes = 0;
};

// Replaces these records, which must be in closed pages, in every entry of the shared log that
// holds them. They are from a copy that ends at `copy_last`, and it fails unless the log has that
// entry. Several servers may do this at once. It throws MalformedBytes for an unreadable entry.
Result<> scrub_shared_log(replication::SharedLog& log, const replication::EntryHead& copy_last,
                          const std::map<Position, std::string>& records,
                          const std::stop_token& stop);

}  // namespace orderbase::embedded
