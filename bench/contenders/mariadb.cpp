#include <memory>
#include <utility>

#include <fmt/format.h>

#include "columns.h"
#include "contender.h"
#include "contenders/mariadb_connection.h"
#include "contenders/sql.h"
#include "host.h"
#include "json/writer.h"
#include "process.h"
#include "socket.h"

namespace orderbase::bench {
namespace {

constexpr const char* kInstaller = "/usr/bin/mariadb-install-db";
constexpr const char* kServer = "/usr/sbin/mariadbd";

// One JSON array, with an array of cells for each order.
std::vector<std::string> encode_batch(std::span<const Row> orders) {
  std::string text;
  json::Writer out(text);
  out.begin_array();
  for (const Row& order : orders) {
    out.begin_array();
    for (std::size_t column = 0; column < kColumns.size(); ++column) {
      kColumns[column].kind == CellKind::kJson ? out.raw(order[column]) : out.string(order[column]);
    }
    out.end_array();
  }
  out.end_array();
  return {text};
}

class Mariadb : public Contender {
 public:
  Mariadb(std::filesystem::path folder, SqlScripts scripts, std::uint16_t port)
      : folder_(std::move(folder)),
        scripts_(std::move(scripts)),
        access_{port, random_password()} {}

  Result<> start() {
    if (!std::filesystem::exists(kServer)) {
      return failure("MariaDB is not installed; ./dev bench installs it");
    }
    TRY(write_file(folder_ / "server.conf", scripts_.settings));
    TRY(write_file(folder_ / "access.sql",
                   fmt::format("CREATE DATABASE bench;\n"
                               "GRANT ALL ON *.* TO bench@'127.0.0.1' IDENTIFIED BY '{}';\n",
                               access_.password)));
    TRY(Process::run(launch({kInstaller, "--no-defaults", path_option("datadir", "data"),
                             "--skip-test-db", "--skip-name-resolve"})));
    server_ = TRY(Process::start(launch(
        {kServer, path_option("defaults-file", "server.conf"), path_option("datadir", "data"),
         path_option("init-file", "access.sql"), path_option("socket", "socket"),
         path_option("tmpdir", "."), fmt::format("--port={}", access_.port),
         fmt::format("--innodb-buffer-pool-size={}M", (physical_memory() >> 20) / 2)})));
    return server_->wait_until([this] { return version().has_value(); });
  }

  Result<std::string> version() override {
    return single_value(TRY(run_on_mariadb(access_, "SELECT version()")));
  }

  Result<Loaded> load(const Orders& orders, std::uint64_t count) override {
    return scripts_.load_orders(folder_, orders, count,
                                [this](const std::string& step) -> Result<> {
                                  TRY(run_on_mariadb(access_, step));
                                  return {};
                                });
  }

  Request prepare(const Query& query) const override { return sql_request(query, encode_batch); }

  Result<std::unique_ptr<Connection>> connect() override {
    return connect_to_mariadb(access_, scripts_.statements);
  }

  Result<std::uint64_t> disk_bytes() override {
    return std::stoull(TRY(single_value(TRY(run_on_mariadb(access_, scripts_.disk)))));
  }

 private:
  Launch launch(std::vector<std::string> command) const {
    return {std::move(command), folder_, unprivileged_user()};
  }

  std::string path_option(std::string_view option, std::string_view file) const {
    return fmt::format("--{}={}", option, (folder_ / file).string());
  }

  std::filesystem::path folder_;
  SqlScripts scripts_;
  MariadbAccess access_;
  std::unique_ptr<Process> server_;
};

}  // namespace

Result<std::unique_ptr<Contender>> start_mariadb(const std::filesystem::path& folder) {
  SqlScripts scripts = TRY(SqlScripts::read("mariadb"));
  const std::uint16_t port = TRY(free_port());
  auto mariadb = std::make_unique<Mariadb>(folder, std::move(scripts), port);
  TRY(mariadb->start());
  return mariadb;
}

}  // namespace orderbase::bench
