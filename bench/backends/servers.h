#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "backends/mariadb_connection.h"
#include "base/result.h"
#include "system/process.h"

namespace orderbase::bench {

// Makes the benchmark run another `orderbase` than the one that was built with it.
void use_program(const std::filesystem::path& program);
// Names that program in a report.
std::string program_version();

// `orderbase serve`, on a free port of loopback.
struct OrderbaseServer {
  static Result<OrderbaseServer> start(const std::filesystem::path& folder,
                                       std::vector<std::string> flags);

  std::string url() const { return "http://127.0.0.1:" + std::to_string(port); }

  std::unique_ptr<Process> process;
  std::uint16_t port = 0;
};

// Starts `orderbase import` on the kImportFolder in `folder`.
Result<std::unique_ptr<Process>> import_from(const std::filesystem::path& folder,
                                             std::vector<std::string> flags);

// MariaDB with the settings in sql/mariadb/server.conf, as a peer or under a sharded Orderbase.
struct MariadbServer {
  static Result<MariadbServer> start(const std::filesystem::path& folder, Commits commits);

  // For Orderbase, with the name of a schema.
  std::string url() const;

  MariadbAccess access;
  std::unique_ptr<Process> process;
};

struct MongodbCluster {
  enum class Kind : std::uint8_t {
    kSharded,     // a config server, two shards of one member each, and a mongos
    kReplicaSet,  // of one member
  };

  static Result<MongodbCluster> start(const std::filesystem::path& folder,
                                      Kind kind = Kind::kSharded);

  std::string url;  // with the name of a database
  std::unique_ptr<Process> process;
};

Result<std::string> mariadb_version(const MariadbAccess& access);
Result<std::string> mongodb_version(const std::string& url);

}  // namespace orderbase::bench
