#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "store/mysql/connection.h"
#include "store/mysql/open.h"

namespace orderbase::mysql {

// The version of the stored format: the tables here, in schemas.h and in the store's tables.h.
inline constexpr std::uint64_t kFormatVersion = 2;

// The record in each database that says which store it belongs to.
struct Identity {
  std::uint64_t store_id = 0;
  std::uint64_t database_id = 0;
  std::size_t shards = 0;
  bool is_ready = false;  // set once the store has been created in all its databases
  std::uint64_t format = kFormatVersion;

  bool is_upgraded() const { return format == kFormatVersion; }
};

using Members = std::map<std::uint64_t, Endpoint>;  // by database_id

// Reads and writes a database's Identity and its list of members. They are two small tables in the
// schema that the URL names.
class Catalog {
 public:
  Catalog(Connection& connection, std::string name)
      : connection_(&connection), name_(std::move(name)) {}

  // Returns nothing if there is no catalog. Throws if it has a newer format.
  std::optional<Identity> identity() const;
  Members members() const;

  void write(const Identity& identity) const;
  void add(const Members& members) const;

 private:
  Connection* connection_;
  std::string name_;
};

// Returns the server's packet limit in bytes. Throws if that is too small, or the server too old.
std::uint64_t check_server(Connection& connection, std::uint64_t min_packet_mebibytes);

// Takes an advisory lock on the server, which is held until the connection closes.
bool try_named_lock(Connection& connection, std::string_view name,
                    std::chrono::seconds timeout = {});

// Takes the lock that a process must hold to move, rename or upgrade that shard in that database.
bool try_lock_shard(Connection& connection, std::uint64_t database_id, std::size_t shard,
                    std::chrono::seconds timeout = {});

// Returns the identity of each database, in the order of the locations. Creates the store if all
// are empty, and upgrades one of format 1. Throws if a database belongs to another store, is given
// twice, or is empty while others are not.
std::vector<Identity> identify_databases(const Options& options);

// Adds an empty database to the store, with no shards. It may be a member already.
Identity join_store(const Location& location, const Identity& store, Members members);

}  // namespace orderbase::mysql
