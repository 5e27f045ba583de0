#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "base/result.h"
#include "measure/connection.h"

namespace orderbase::bench {

// How to reach a MariaDB server on loopback as the user `bench`, in the database `bench`.
struct MariadbAccess {
  std::uint16_t port = 0;
  std::string password;
};

// Prepares `statements` on the server, to be sent by name.
Result<std::unique_ptr<Connection>> connect_to_mariadb(
    const MariadbAccess& access, const std::map<std::string, std::string>& statements);

// Runs any number of statements on a connection of their own, and returns all their rows.
Result<Answer> run_on_mariadb(const MariadbAccess& access, const std::string& sql);

}  // namespace orderbase::bench
