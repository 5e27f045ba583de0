#include "backends/postgres_server.h"

#include <utility>
#include <vector>

#include <fmt/format.h>
#include <libpq-fe.h>

#include "backends/sql.h"
#include "system/host.h"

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

Result<PostgresHandle> open_handle(const PostgresServer& server) {
  const std::string address = fmt::format(
      "hostaddr=127.0.0.1 port={} dbname=postgres user=bench password={} sslmode=disable "
      "gssencmode=disable",
      server.port, server.password);
  PostgresHandle handle(PQconnectdb(address.c_str()), PQfinish);
  if (PQstatus(handle.get()) != CONNECTION_OK) return failure_of(handle);
  return handle;
}

}  // namespace

Result<PostgresServer> PostgresServer::start(const std::filesystem::path& folder,
                                             std::string_view settings) {
  const auto launch = [&](std::vector<std::string> command) {
    // On SIGQUIT PostgreSQL ends its backends too, which are outside its process group.
    return ProcessOptions{std::move(command), folder, unprivileged_user(), SIGQUIT};
  };
  const std::filesystem::path programs = TRY(newest_programs());
  PostgresServer server{TRY(free_port()), random_password()};
  TRY(write_file(folder / "password", server.password));
  TRY(Process::run(
      launch({programs / "initdb", "--pgdata=data", "--username=bench", "--pwfile=password",
              "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"})));
  TRY(write_file(folder / "data/postgresql.conf", settings));
  const std::uint64_t mebibytes = physical_memory() >> 20;
  server.process = TRY(Process::start(
      launch({programs / "postgres", "-D", "data", fmt::format("--port={}", server.port),
              fmt::format("--shared_buffers={}MB", mebibytes / 4),
              fmt::format("--effective_cache_size={}MB", mebibytes * 3 / 4),
              fmt::format("--maintenance_work_mem={}MB", mebibytes / 16)})));
  TRY(server.process->wait_until([&] { return open_handle(server).has_value(); }));
  return server;
}

Result<std::string> PostgresServer::version() const {
  return single_value(TRY(execute("SHOW server_version")));
}

Result<Answer> PostgresServer::execute(const std::string& sql) const {
  const PostgresHandle handle = TRY(open_handle(*this));
  return rows_of(TRY(checked(handle, {PQexec(handle.get(), sql.c_str()), PQclear})));
}

Result<std::unique_ptr<Connection>> PostgresServer::connect(
    const std::map<std::string, std::string>& statements) const {
  PostgresHandle handle = TRY(open_handle(*this));
  for (const auto& [name, text] : statements) {
    TRY(checked(handle,
                {PQprepare(handle.get(), name.c_str(), text.c_str(), 0, nullptr), PQclear}));
  }
  if (PQsetnonblocking(handle.get(), 1) != 0) return failure_of(handle);
  return std::make_unique<PostgresConnection>(std::move(handle));
}

}  // namespace orderbase::bench
