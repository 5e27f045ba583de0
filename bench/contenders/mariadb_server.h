#pragma once

#include <filesystem>
#include <memory>

#include "base/result.h"
#include "contender.h"
#include "contenders/mariadb_connection.h"
#include "process.h"

namespace orderbase::bench {

// With the settings in sql/mariadb/server.conf, for the peer and for a sharded Orderbase alike.
struct MariadbServer {
  static Result<MariadbServer> start(const std::filesystem::path& folder, Commits commits);

  MariadbAccess access;
  std::unique_ptr<Process> process;
};

}  // namespace orderbase::bench
