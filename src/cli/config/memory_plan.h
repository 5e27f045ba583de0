#pragma once

#include <cstddef>
#include <string_view>

#include "base/result.h"

namespace orderbase::cli {

// The division of --memory, which bounds the whole process.
struct MemoryPlan {
  std::size_t total_bytes = 0;
  std::size_t max_connections = 0;
  std::size_t max_body_bytes = 0;
  std::size_t body_budget_bytes = 0;
  std::size_t store_bytes = 0;
  std::size_t counter_bytes = 0;
  std::size_t backoffice_bytes = 0;             // taken from store_bytes if the back office runs
  std::size_t kafka_bytes = 0;                  // taken from store_bytes if Kafka is used
  std::size_t replica_bytes = 0;                // taken from store_bytes on a log
  std::size_t recent_entry_bytes = 0;           // the part of that for mending the log
  std::size_t standalone_backoffice_bytes = 0;  // for `orderbase backoffice`
  std::size_t import_bytes = 0;  // taken from the share for requests, which an import lacks

  // Reads a size such as 512MiB, 1.5GB or 1G. KB, MB, GB and TB are powers of 1,000; the other
  // units, of 1,024. Errors name `param`.
  static Result<MemoryPlan> parse(std::string_view size, std::string_view param);
};

}  // namespace orderbase::cli
