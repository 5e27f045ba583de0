#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "store/mysql/connection.h"

namespace orderbase::mysql {

// The version of everything in docs/mysql.md.
inline constexpr std::uint64_t kFormatVersion = 2;

// What each database says of itself.
struct Identity {
  std::uint64_t store_id = 0;
  std::uint64_t database_id = 0;
  std::size_t shards = 0;
  bool is_ready = false;  // not until the store has been created in all its databases
};

using Members = std::map<std::uint64_t, Site>;  // by database_id

// Two small tables in the schema that a URL names.
class Catalog {
 public:
  Catalog(Connection& connection, std::string name)
      : connection_(&connection), name_(std::move(name)) {}

  // Nothing if there is no catalog. A newer format is refused.
  std::optional<Identity> identity() const;
  Members members() const;

  void write(const Identity& identity) const;
  void add(const Members& members) const;
  // Format 1 has the same tables, so marking it only keeps older programs out.
  void upgrade() const;

 private:
  Connection* connection_;
  std::string name_;
};

// Refuses a server that is too old or would refuse large orders.
void check_server(Connection& connection);

// The server's advisory lock, which lasts as long as the connection.
bool try_named_lock(Connection& connection, std::string_view name,
                    std::chrono::seconds patience = {});

}  // namespace orderbase::mysql
