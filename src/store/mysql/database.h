#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "store/mysql/catalog.h"

namespace orderbase::mysql {

// One of the store's databases, with its pool of connections. After it fails to answer, callers
// fail at once, except that one every 100 ms tries to connect. Safe from any thread.
class Database {
 public:
  struct ReturnToPool {
    Database* database;
    void operator()(Connection* connection) const;
  };
  using PooledConnection = std::unique_ptr<Connection, ReturnToPool>;

  Database(Location location, const Identity& identity)
      : location_(std::move(location)), identity_(identity) {}

  const Location& location() const { return location_; }
  const std::string& name() const { return location_.endpoint.name; }
  std::uint64_t id() const { return identity_.database_id; }

  PooledConnection borrow();
  // Opens a connection outside the pool, for statements that may take minutes.
  Connection connect_with_long_timeout() const;
  void note_failure(const StatementFailure& failure);

 private:
  PooledConnection take_or_open();
  void close_idle();
  Connection connect(std::chrono::seconds timeout) const;
  void mark_down(const Error& error);

  const Location location_;
  const Identity identity_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
  std::optional<Error> problem_;
  sharded::SteadyClock::time_point next_try_;
};

}  // namespace orderbase::mysql
