#include "store/mysql/catalog.h"

#include <fmt/core.h>

#include "base/text.h"
#include "store/mysql/script.h"

namespace orderbase::mysql {
namespace {

using sharded::number_in;
using sharded::text_in;

const Table kStore{"orderbase_store",
                   1,
                   {{"id", ColumnType::kNumber},
                    {"format", ColumnType::kNumber},
                    {"store_id", ColumnType::kNumber},
                    {"database_id", ColumnType::kNumber},
                    {"shards", ColumnType::kNumber},
                    {"is_ready", ColumnType::kNumber},
                    {"syncs", ColumnType::kNumber}}};  // unused

const Table kMembers{"orderbase_databases",
                     1,
                     {{"database_id", ColumnType::kNumber},
                      {"host", ColumnType::kName},
                      {"port", ColumnType::kNumber},
                      {"socket", ColumnType::kName},
                      {"name", ColumnType::kName}}};

}  // namespace

std::optional<Identity> Catalog::identity() const try {
  // Read the format by itself first, because a newer format may have other columns.
  const std::uint64_t format =
      connection_->number_of(fmt::format("SELECT format FROM {}", qualified(name_, kStore.name)));
  if (format == 0) return std::nullopt;
  if (format > kFormatVersion) {
    throw Failure(
        {ErrorCode::kUnsupported,
         fmt::format("the database {} is in format {}, which is newer than this orderbase "
                     "knows (format {}); upgrade orderbase",
                     connection_->address(), format, kFormatVersion)});
  }
  const Row row = Script(*connection_, name_).read(sharded::Scan{&kStore}).at(0);
  return Identity{number_in(row[2]), number_in(row[3]), number_in(row[4]), number_in(row[5]) != 0,
                  format};
} catch (const StatementFailure& failure) {
  if (failure.cause() != FailureCause::kNoSuchTable) throw;
  return std::nullopt;
}

Members Catalog::members() const {
  constexpr std::size_t kMaxMembers = 100'000;
  Members members;
  for (const Row& row :
       Script(*connection_, name_).read(sharded::Scan{&kMembers, {}, kMaxMembers})) {
    const Endpoint endpoint{text_in(row[1]), number_in(row[2]), text_in(row[3]), text_in(row[4])};
    if (is_schema_name(endpoint.name)) members[number_in(row[0])] = endpoint;
  }
  return members;
}

void Catalog::write(const Identity& identity) const {
  Script script(*connection_, name_);
  script.add(fmt::format("CREATE DATABASE IF NOT EXISTS `{}`", name_));
  script.create(kMembers);
  script.create(kStore);
  if (!identity.is_ready) script.add("DELETE FROM " + qualified(name_, kMembers.name));
  script.replace(kStore, {{1U, identity.format, identity.store_id, identity.database_id,
                           identity.shards, identity.is_ready ? 1U : 0U, 0U}});
  script.run();
}

void Catalog::add(const Members& members) const {
  Rows rows;
  for (const auto& [id, endpoint] : members)
    rows.push_back({id, endpoint.host, endpoint.port, endpoint.socket, endpoint.name});
  Script script(*connection_, name_);
  script.replace(kMembers, std::move(rows));
  script.run();
}

std::uint64_t check_server(Connection& connection, std::uint64_t min_packet_mebibytes) {
  // Each versioned comment adds 1 only on a server whose RENAME TABLE is atomic in a crash.
  const std::vector<std::string> facts =
      connection
          .texts_of("SELECT 0 /*M!100600 + 1 */ /*!80000 + 1 */, VERSION(), @@max_allowed_packet")
          .at(0);
  if (facts[0] == "0") {
    throw Failure(
        fmt::format("the database {} runs version {}; it needs MySQL 8.0, MariaDB 10.6 or later",
                    connection.address(), facts[1]));
  }
  const std::uint64_t packet_bytes = parse_unsigned(facts[2]).value_or(0);
  if (packet_bytes < min_packet_mebibytes << 20) {
    throw Failure(fmt::format("the database {} needs a max_allowed_packet of {}M or more, not {}",
                              connection.address(), min_packet_mebibytes, facts[2]));
  }
  return packet_bytes;
}

bool try_named_lock(Connection& connection, std::string_view name, std::chrono::seconds timeout) {
  return connection.number_of(fmt::format("SELECT GET_LOCK(_utf8mb4'orderbase.{}', {})", name,
                                          timeout.count())) == 1;
}

bool try_lock_shard(Connection& connection, std::uint64_t database_id, std::size_t shard,
                    std::chrono::seconds timeout) {
  return try_named_lock(connection, fmt::format("{:x}.{}", database_id, shard), timeout);
}

}  // namespace orderbase::mysql
