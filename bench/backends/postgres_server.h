#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "data/query.h"
#include "measure/connection.h"
#include "system/process.h"

namespace orderbase::bench {

// PostgreSQL with an empty database, on a free port of loopback.
struct PostgresServer {
  static Result<PostgresServer> start(const std::filesystem::path& folder,
                                      std::string_view settings);

  Result<std::string> version() const;
  // Runs statements on a connection of their own, and returns the rows of the last.
  Result<Answer> execute(const std::string& sql) const;
  // Prepares each statement under its name, which a request gives as its kind.
  Result<std::unique_ptr<Connection>> connect(
      const std::map<std::string, std::string>& statements) const;

  std::uint16_t port = 0;
  std::string password;
  std::unique_ptr<Process> process;
};

}  // namespace orderbase::bench
