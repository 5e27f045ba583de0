#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "store/mysql/catalog.h"

namespace orderbase::mysql {

// One of a store's databases, and its idle connections. Once it has failed to answer, callers fail
// at once, but for one now and then who tries again. Safe from any thread.
class Database {
 public:
  struct GiveBack {
    Database* database;
    void operator()(Connection* connection) const;
  };
  using Loan = std::unique_ptr<Connection, GiveBack>;

  Database(Location location, const Identity& identity)
      : location_(std::move(location)), identity_(identity) {}

  const Location& location() const { return location_; }
  const std::string& name() const { return location_.site.name; }
  std::uint64_t id() const { return identity_.database_id; }

  Loan borrow();
  // For statements that may take minutes.
  Connection connect_patiently() const;
  void note_failure(const StatementFailure& failure);

 private:
  Loan take_or_open();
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
