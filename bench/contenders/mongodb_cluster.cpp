#include "contenders/mongodb_cluster.h"

#include <algorithm>

#include <fmt/core.h>

#include "host.h"
#include "socket.h"

namespace orderbase::bench {

Result<MongodbCluster> MongodbCluster::start(const std::filesystem::path& folder) {
  const std::uint16_t port = TRY(free_port());
  const std::filesystem::path own = folder / "mongodb";
  create_directory(own);
  const double cache_gib = std::max(0.25, static_cast<double>(physical_memory() >> 20) / 1024 / 5);
  MongodbCluster cluster{fmt::format("mongodb://127.0.0.1:{}/shop", port)};
  cluster.process = TRY(Process::start(
      {.command = {"/usr/bin/python3", "-B", MONGODB_CLUSTER, own, std::to_string(port),
                   fmt::format("--wiredTigerCacheSizeGB={:.2f}", cache_gib)},
       .folder = own,
       .kill_signal = SIGTERM}));
  TRY(cluster.process->wait_until(
      [&] { return cluster.process->output().find("is ready") != std::string::npos; }));
  return cluster;
}

}  // namespace orderbase::bench
