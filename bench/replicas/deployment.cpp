#include "replicas/deployment.h"

#include <algorithm>
#include <array>

#include "backends/http_connection.h"
#include "client/messages.h"
#include "http/client.h"
#include "json/document.h"
#include "json/fields.h"
#include "measure/driver.h"
#include "replication/shared_log.h"
#include "store/mongodb/open.h"
#include "store/mysql/open.h"

namespace orderbase::bench {
namespace {

Result<LogDatabase> start_log_on_mariadb(const std::filesystem::path& scratch) {
  LogDatabase database{"MariaDB", TRY(ScratchFolder::create_in(scratch))};
  MariadbServer server = TRY(MariadbServer::start(database.folder.path(), Commits::kSynced));
  database.url = server.url();
  database.version = TRY(mariadb_version(server.access));
  database.process = std::move(server.process);
  return database;
}

Result<LogDatabase> start_log_on_mongodb(const std::filesystem::path& scratch) {
  LogDatabase database{"MongoDB", TRY(ScratchFolder::create_in(scratch))};
  MongodbCluster cluster =
      TRY(MongodbCluster::start(database.folder.path(), MongodbCluster::Kind::kReplicaSet));
  database.url = cluster.url;
  database.version = TRY(mongodb_version(cluster.url));
  database.process = std::move(cluster.process);
  return database;
}

constexpr auto kLogKinds = std::to_array<LogKind>({
    {"mysql", start_log_on_mariadb},
    {"mongodb", start_log_on_mongodb},
});

Result<std::unique_ptr<replication::SharedLog>> open_log(const std::string& url) {
  if (url.starts_with("mongodb:")) return mongodb::open_shared_log(url, "log");
  const mysql::Location location = TRY(mysql::Location::parse(url, "log"));
  return mysql::open_shared_log(location);
}

}  // namespace

std::span<const LogKind> log_kinds() {
  return kLogKinds;
}

Result<replication::EntryHead> last_entry_of(const std::string& log) {
  const std::unique_ptr<replication::SharedLog> opened = TRY(open_log(log));
  return TRY(opened->inspect()).last;
}

Result<StoreServer> StoreServer::start(const std::filesystem::path& scratch, const std::string& log,
                                       Backoffice backoffice) {
  std::vector<std::string> flags{"--data", "data"};
  if (!log.empty()) flags.insert(flags.end(), {"--log", log});
  if (backoffice == Backoffice::kOff) flags.emplace_back("--no-backoffice");
  ScratchFolder folder = TRY(ScratchFolder::create_in(scratch));
  StoreServer server(std::move(folder), std::move(flags));
  TRY(server.restart());
  return server;
}

Result<> StoreServer::restart() {
  server_ = TRY(OrderbaseServer::start(folder_.path(), flags_));
  return await_current();
}

Result<> StoreServer::await_current() const {
  return process().wait_until([this] { return get("/v1/orders?buyer=nobody").has_value(); });
}

Result<std::string> StoreServer::leader_url() const {
  const json::Document cluster = TRY(json::Document::parse(TRY(get("/v1/cluster"))));
  const json::Value leader = TRY(json::member(cluster.root(), "leader"));
  return leader.is_null() ? std::string() : std::string(leader.text());
}

Result<std::string> StoreServer::get(std::string_view target) const {
  http::Client connection(net::Address{"127.0.0.1", port()});
  return client::body_or_error(TRY(connection.request("GET", target)));
}

Result<Loaded> ServerBackend::load(const Orders& orders, std::uint64_t count) {
  const std::unique_ptr<Connection> connection = TRY(connect());
  Loaded loaded;
  for (std::uint64_t first = 0; first < count; first += kBatchSize) {
    const Query batch = orders.batch(first, std::min(kBatchSize, count - first));
    const Answer ids = TRY(answer_to(connection, prepare(batch)));
    for (const Row& id : ids) loaded.ids.push_back(std::stoull(id.at(0)));
  }
  return loaded;
}

Request ServerBackend::prepare(const Query& query) const {
  return options_.is_stale ? as_stale(http_request(query)) : http_request(query);
}

Result<std::unique_ptr<Connection>> ServerBackend::connect() {
  return connect_to_orderbase(server_.port());
}

Result<> ServerBackend::settle() {
  return (options_.follower != nullptr ? *options_.follower : server_).await_current();
}

}  // namespace orderbase::bench
