#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "process.h"

namespace orderbase::bench {

// `orderbase serve`, on a free port of loopback.
struct OrderbaseServer {
  static Result<OrderbaseServer> start(const std::filesystem::path& folder,
                                       std::vector<std::string> flags);

  std::string url() const { return "http://127.0.0.1:" + std::to_string(port); }

  std::unique_ptr<Process> process;
  std::uint16_t port = 0;
};

// `orderbase import`, of the kImportFolder in `folder`.
Result<std::unique_ptr<Process>> import_from(const std::filesystem::path& folder,
                                             std::vector<std::string> flags);

}  // namespace orderbase::bench
