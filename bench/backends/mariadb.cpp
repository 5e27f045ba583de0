#include <memory>
#include <utility>

#include "backends/backend.h"
#include "backends/servers.h"
#include "backends/sql.h"
#include "data/columns.h"
#include "json/writer.h"
#include "system/process.h"

namespace orderbase::bench {
namespace {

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

class Mariadb : public Backend {
 public:
  Mariadb(std::filesystem::path folder, SqlScripts scripts, MariadbServer server)
      : folder_(std::move(folder)),
        scripts_(std::move(scripts)),
        access_(server.access),
        server_(std::move(server.process)) {}

  Result<std::string> version() override { return mariadb_version(access_); }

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

  std::vector<const Process*> processes() const override { return {server_.get()}; }

 private:
  std::filesystem::path folder_;
  SqlScripts scripts_;
  MariadbAccess access_;
  std::unique_ptr<Process> server_;
};

}  // namespace

Result<std::string> mariadb_version(const MariadbAccess& access) {
  return single_value(TRY(run_on_mariadb(access, "SELECT version()")));
}

Result<std::unique_ptr<Backend>> start_mariadb(const std::filesystem::path& folder,
                                               Commits commits) {
  SqlScripts scripts = TRY(SqlScripts::read("mariadb"));
  MariadbServer server = TRY(MariadbServer::start(folder, commits));
  return std::make_unique<Mariadb>(folder, std::move(scripts), std::move(server));
}

}  // namespace orderbase::bench
