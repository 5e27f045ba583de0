#include "contenders/mariadb_server.h"

#include <fmt/format.h>

#include "contenders/sql.h"
#include "host.h"
#include "socket.h"

namespace orderbase::bench {
namespace {

constexpr const char* kInstaller = "/usr/bin/mariadb-install-db";
constexpr const char* kServer = "/usr/sbin/mariadbd";

}  // namespace

Result<MariadbServer> MariadbServer::start(const std::filesystem::path& folder, Commits commits) {
  if (!std::filesystem::exists(kServer))
    return failure("MariaDB is not installed; ./dev bench installs it");
  const auto launch = [&](std::vector<std::string> command) {
    return Launch{std::move(command), folder, unprivileged_user()};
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

}  // namespace orderbase::bench
