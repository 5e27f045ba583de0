#pragma once

#include <cstddef>
#include <string_view>

#include "base/result.h"

namespace orderbase::cli {

// How --memory, which bounds the whole process, is divided.
struct MemoryPlan {
  std::size_t total_bytes = 0;
  std::size_t max_connections = 0;
  std::size_t max_body_bytes = 0;
  std::size_t body_budget_bytes = 0;
  std::size_t store_bytes = 0;
  std::size_t counter_bytes = 0;
  std::size_t backoffice_bytes = 0;       // out of the store's, if it runs beside it
  std::size_t kafka_bytes = 0;            // the same
  std::size_t lone_backoffice_bytes = 0;  // in a process of its own
  std::size_t import_bytes = 0;           // an import serves no requests, and takes their share

  // Reads a size such as 512MiB, 1.5GB or 1G. KB, MB, GB and TB are powers of 1,000; the other
  // units, of 1,024. Errors name `param`.
  static Result<MemoryPlan> parse(std::string_view size, std::string_view param);
};

}  // namespace orderbase::cli
