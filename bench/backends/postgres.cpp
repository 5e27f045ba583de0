#include <array>
#include <memory>
#include <utility>

#include <fmt/format.h>
#include <libpq-fe.h>

#include "backends/backend.h"
#include "backends/sql.h"
#include "data/columns.h"
#include "system/host.h"
#include "system/process.h"

namespace orderbase::bench {
namespace {

using PostgresHandle = std::unique_ptr<PGconn, decltype(&PQfinish)>;
using PostgresResult = std::unique_ptr<PGresult, decltype(&PQclear)>;

Error failure_of(const PostgresHandle& handle) {
  return failure(PQerrorMessage(handle.get()));
}

Result<PostgresResult> checked(const PostgresHandle& handle, PostgresResult reply) {
  const ExecStatusType status = PQresultStatus(reply.get());
  if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) return failure_of(handle);
  return reply;
}

Answer rows_of(const PostgresResult& reply) {
  Answer rows(PQntuples(reply.get()));
  for (int row = 0; row < PQntuples(reply.get()); ++row) {
    for (int column = 0; column < PQnfields(reply.get()); ++column) {
      rows[row].emplace_back(PQgetvalue(reply.get(), row, column));
    }
  }
  return rows;
}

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

class PostgresConnection : public Connection {
 public:
  explicit PostgresConnection(PostgresHandle handle) : handle_(std::move(handle)) {}

  int socket() const override { return PQsocket(handle_.get()); }

  Result<IoState> send(const Request& request, ReplyMode /*mode*/) override {
    request_ = &request;
    values_.clear();
    for (const std::string& part : request.parts) values_.push_back(part.c_str());
    if (PQsendQueryPrepared(handle_.get(), request.kind.c_str(), static_cast<int>(values_.size()),
                            values_.data(), nullptr, nullptr, 0) == 0) {
      return failure_of(handle_);
    }
    return flush();
  }

  Result<IoState> resume() override {
    if (sending_) return flush();
    if (PQconsumeInput(handle_.get()) == 0) return failure_of(handle_);
    while (PQisBusy(handle_.get()) == 0) {
      // A null result comes last, after the commit.
      PostgresResult reply(PQgetResult(handle_.get()), PQclear);
      if (!reply) return IoState::kDone;
      reply_ = TRY(checked(handle_, std::move(reply)));
      TRY(check_row_count(*request_, PQntuples(reply_.get())));
    }
    return IoState::kWantsRead;
  }

  Result<Answer> take_answer() override { return rows_of(reply_); }

 private:
  Result<IoState> flush() {
    const int unsent = PQflush(handle_.get());
    if (unsent < 0) return failure_of(handle_);
    sending_ = unsent > 0;
    return sending_ ? IoState::kWantsWrite : IoState::kWantsRead;
  }

  PostgresHandle handle_;
  const Request* request_ = nullptr;
  std::vector<const char*> values_;
  bool sending_ = false;
  PostgresResult reply_{nullptr, PQclear};
};

// Debian keeps each version's programs in a folder of their own, off the PATH.
Result<std::filesystem::path> newest_programs() {
  for (int version = 30; version >= 15; --version) {
    const std::filesystem::path folder = fmt::format("/usr/lib/postgresql/{}/bin", version);
    if (exists(folder / "initdb")) return folder;
  }
  return failure("PostgreSQL 15 or later is not installed; ./dev bench installs it");
}

class Postgres : public Backend {
 public:
  Postgres(std::filesystem::path folder, SqlScripts scripts, std::uint16_t port)
      : folder_(std::move(folder)), scripts_(std::move(scripts)), port_(port) {}

  Result<> start() {
    const std::filesystem::path programs = TRY(newest_programs());
    TRY(write_file(folder_ / "password", password_));
    TRY(Process::run(
        launch({programs / "initdb", "--pgdata=data", "--username=bench", "--pwfile=password",
                "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"})));
    TRY(write_file(folder_ / "data/postgresql.conf", scripts_.settings));
    const std::uint64_t mebibytes = physical_memory() >> 20;
    server_ = TRY(
        Process::start(launch({programs / "postgres", "-D", "data", fmt::format("--port={}", port_),
                               fmt::format("--shared_buffers={}MB", mebibytes / 4),
                               fmt::format("--effective_cache_size={}MB", mebibytes * 3 / 4),
                               fmt::format("--maintenance_work_mem={}MB", mebibytes / 16)})));
    return server_->wait_until([this] { return open_handle().has_value(); });
  }

  Result<std::string> version() override {
    return single_value(TRY(execute("SHOW server_version")));
  }

  Result<Loaded> load(const Orders& orders, std::uint64_t count) override {
    return scripts_.load_orders(folder_, orders, count,
                                [this](const std::string& step) -> Result<> {
                                  TRY(execute(step));
                                  return {};
                                });
  }

  Request prepare(const Query& query) const override { return sql_request(query, batch_as_arrays); }

  Result<std::unique_ptr<Connection>> connect() override {
    PostgresHandle handle = TRY(open_handle());
    for (const auto& [name, text] : scripts_.statements) {
      TRY(checked(handle,
                  {PQprepare(handle.get(), name.c_str(), text.c_str(), 0, nullptr), PQclear}));
    }
    if (PQsetnonblocking(handle.get(), 1) != 0) return failure_of(handle);
    return std::make_unique<PostgresConnection>(std::move(handle));
  }

  Result<std::uint64_t> disk_bytes() override {
    return std::stoull(TRY(single_value(TRY(execute(scripts_.disk)))));
  }

 private:
  ProcessOptions launch(std::vector<std::string> command) const {
    // On SIGQUIT PostgreSQL ends its backends too, which are outside its process group.
    return {std::move(command), folder_, unprivileged_user(), SIGQUIT};
  }

  Result<PostgresHandle> open_handle() const {
    const std::string address = fmt::format(
        "hostaddr=127.0.0.1 port={} dbname=postgres user=bench password={} sslmode=disable "
        "gssencmode=disable",
        port_, password_);
    PostgresHandle handle(PQconnectdb(address.c_str()), PQfinish);
    if (PQstatus(handle.get()) != CONNECTION_OK) return failure_of(handle);
    return handle;
  }

  Result<Answer> execute(const std::string& sql) const {
    const PostgresHandle handle = TRY(open_handle());
    return rows_of(TRY(checked(handle, {PQexec(handle.get(), sql.c_str()), PQclear})));
  }

  std::filesystem::path folder_;
  SqlScripts scripts_;
  std::uint16_t port_;
  std::string password_ = random_password();
  std::unique_ptr<Process> server_;
};

}  // namespace

Result<std::unique_ptr<Backend>> start_postgres(const std::filesystem::path& folder) {
  SqlScripts scripts = TRY(SqlScripts::read("postgres"));
  const std::uint16_t port = TRY(free_port());
  auto postgres = std::make_unique<Postgres>(folder, std::move(scripts), port);
  TRY(postgres->start());
  return postgres;
}

}  // namespace orderbase::bench
