#include <memory>
#include <utility>

#include "backends/backend.h"
#include "backends/postgres_server.h"
#include "backends/sql.h"
#include "data/columns.h"

namespace orderbase::bench {
namespace {

// An array for each column.
std::vector<std::string> batch_as_arrays(std::span<const Row> orders) {
  std::vector<std::string> arrays(kColumns.size());
  for (std::size_t column = 0; column < arrays.size(); ++column) {
    std::string& array = arrays[column];
    for (const Row& order : orders) {
      array += array.empty() ? "{\"" : ",\"";
      for (const char next : order[column]) {
        if (next == '"' || next == '\\') array += '\\';
        array += next;
      }
      array += '"';
    }
    array += '}';
  }
  return arrays;
}

class Postgres : public Backend {
 public:
  Postgres(std::filesystem::path folder, SqlScripts scripts, PostgresServer server)
      : folder_(std::move(folder)), scripts_(std::move(scripts)), server_(std::move(server)) {}

  Result<std::string> version() override { return server_.version(); }

  Result<Loaded> load(const Orders& orders, std::uint64_t count) override {
    return scripts_.load_orders(folder_, orders, count,
                                [this](const std::string& step) -> Result<> {
                                  TRY(server_.execute(step));
                                  return {};
                                });
  }

  Request prepare(const Query& query) const override { return sql_request(query, batch_as_arrays); }

  Result<std::unique_ptr<Connection>> connect() override {
    return server_.connect(scripts_.statements);
  }

  Result<std::uint64_t> disk_bytes() override {
    return std::stoull(TRY(single_value(TRY(server_.execute(scripts_.disk)))));
  }

 private:
  std::filesystem::path folder_;
  SqlScripts scripts_;
  PostgresServer server_;
};

}  // namespace

Result<std::unique_ptr<Backend>> start_postgres(const std::filesystem::path& folder) {
  SqlScripts scripts = TRY(SqlScripts::read("postgres"));
  PostgresServer server = TRY(PostgresServer::start(folder, scripts.settings));
  return std::make_unique<Postgres>(folder, std::move(scripts), std::move(server));
}

}  // namespace orderbase::bench
