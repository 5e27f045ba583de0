#include "backends/servers.h"

#include <algorithm>

#include <fmt/core.h>
#include <fmt/format.h>

#include "backends/sql.h"
#include "data/order_files.h"
#include "system/host.h"

namespace orderbase::bench {
namespace {

constexpr const char* kInstaller = "/usr/bin/mariadb-install-db";
constexpr const char* kServer = "/usr/sbin/mariadbd";

std::string& chosen_program() {
  static std::string program = ORDERBASE_PROGRAM;
  return program;
}

}  // namespace

void use_program(const std::filesystem::path& program) {
  chosen_program() = std::filesystem::absolute(program);  // it starts in a scratch folder
}

std::string program_version() {
  return chosen_program() == ORDERBASE_PROGRAM ? ORDERBASE_VERSION : "from " + chosen_program();
}

Result<OrderbaseServer> OrderbaseServer::start(const std::filesystem::path& folder,
                                               std::vector<std::string> flags) {
  flags.insert(flags.begin(), {chosen_program(), "serve", "--listen", "127.0.0.1:0"});
  OrderbaseServer server{TRY(Process::start({std::move(flags), folder}))};
  TRY(server.process->wait_until([&server] {
    const auto port = labelled_value(server.process->output(), "Listening on http://127.0.0.1");
    if (port) server.port = std::stoi(*port);
    return port.has_value();
  }));
  return server;
}

Result<std::unique_ptr<Process>> import_from(const std::filesystem::path& folder,
                                             std::vector<std::string> flags) {
  flags.insert(flags.begin(), {chosen_program(), "import", std::string(kImportFolder), "--json"});
  return Process::start({std::move(flags), folder});
}

Result<MariadbServer> MariadbServer::start(const std::filesystem::path& folder, Commits commits) {
  if (!std::filesystem::exists(kServer))
    return failure("MariaDB is not installed; ./dev bench installs it");
  const auto launch = [&](std::vector<std::string> command) {
    return ProcessOptions{std::move(command), folder, unprivileged_user()};
  };
  const auto path_option = [&](std::string_view option, std::string_view file) {
    return fmt::format("--{}={}", option, (folder / file).string());
  };
  MariadbServer server;
  server.access = {TRY(free_port()), random_password()};
  TRY(write_file(folder / "server.conf", TRY(SqlScripts::read("mariadb")).settings));
  TRY(write_file(folder / "access.sql",
                 fmt::format("CREATE DATABASE bench;\n"
                             "GRANT ALL ON *.* TO bench@'127.0.0.1' IDENTIFIED BY '{}';\n",
                             server.access.password)));
  TRY(Process::run(launch({kInstaller, "--no-defaults", path_option("datadir", "mariadb"),
                           "--skip-test-db", "--skip-name-resolve"})));
  server.process = TRY(Process::start(launch(
      {kServer, path_option("defaults-file", "server.conf"), path_option("datadir", "mariadb"),
       path_option("init-file", "access.sql"), path_option("socket", "socket"),
       path_option("tmpdir", "."), fmt::format("--port={}", server.access.port),
       fmt::format("--innodb-flush-log-at-trx-commit={}", commits == Commits::kSynced ? 1 : 2),
       fmt::format("--innodb-buffer-pool-size={}M", (physical_memory() >> 20) / 2)})));
  TRY(server.process->wait_until(
      [&] { return run_on_mariadb(server.access, "DO 0").has_value(); }));
  return server;
}

std::string MariadbServer::url() const {
  return fmt::format("mysql://bench:{}@127.0.0.1:{}/shop", access.password, access.port);
}

Result<MongodbCluster> MongodbCluster::start(const std::filesystem::path& folder, Kind kind) {
  const std::uint16_t port = TRY(free_port());
  const std::filesystem::path own = folder / "mongodb";
  create_directory(own);
  const double cache_gib = std::max(0.25, static_cast<double>(physical_memory() >> 20) / 1024 / 5);
  MongodbCluster cluster{fmt::format("mongodb://127.0.0.1:{}/shop", port)};
  ProcessOptions launch{
      .command = {"/usr/bin/python3", "-B", MONGODB_CLUSTER, own, std::to_string(port),
                  fmt::format("--wiredTigerCacheSizeGB={:.2f}", cache_gib)},
      .folder = own,
      .kill_signal = SIGTERM};
  if (kind == Kind::kReplicaSet) launch.command.emplace_back("--replica-set");
  cluster.process = TRY(Process::start(launch));
  TRY(cluster.process->wait_until(
      [&] { return cluster.process->output().find("is ready") != std::string::npos; }));
  return cluster;
}

}  // namespace orderbase::bench
