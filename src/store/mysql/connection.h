#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/mysql/location.h"
#include "store/sharded/failure.h"
#include "store/sharded/rows.h"

struct st_mysql;
struct st_mysql_stmt;

namespace orderbase::mysql {

using sharded::Failure;

// Why a statement failed.
enum class Cause : std::uint8_t {
  kLost,         // the connection has ended, perhaps after the statement ran
  kSilent,       // the same, because the server did not answer in time
  kContended,    // a deadlock, or a lock that was held for too long
  kNoSuchTable,  // as where a shard has moved away
  kReadOnly,     // the server is no longer the primary
  kRefused,      // for a reason that rules out a commit
  kOther,
};

class StatementFailure : public Failure {
 public:
  StatementFailure(const Error& error, Cause cause);
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

// A blocking connection, for one thread at a time. Whatever the server's own settings, its
// statements are strict, its text is bytes and its times are UTC. Everything throws a Failure.
class Connection {
 public:
  using Fields = std::span<const std::optional<std::string_view>>;
  // Statements that give no rows are not numbered.
  using Visit = std::function<void(std::size_t result, Fields)>;
  using Texts = std::vector<std::vector<std::string>>;

  static constexpr int kIdleSeconds = 28'800;

  Connection(const Location& location, std::chrono::seconds timeout);

  // Several statements, in one round trip. The first failure ends them.
  void run(std::string_view statements, const Visit& visit = {});
  // NULL is empty.
  Texts texts_of(std::string_view query);
  std::uint64_t number_of(std::string_view query);

  // MariaDB takes many rows for one prepared statement, which saves it from parsing them.
  bool takes_bulk() const { return takes_bulk_; }
  // Returns false, with nothing done, if the server has no room for another prepared statement or
  // its binary log takes only statements.
  bool run_in_bulk(const std::string& statement, std::span<const sharded::Column> columns,
                   std::span<const sharded::Row> rows);

  // Refuses a server that is read-only, or whose settings can lose a commit. Both can change while
  // it is connected.
  void check_primary();
  bool is_due_for_check() const;
  // Whether others may see a commit before it is safe: see commit_lock.h.
  bool shows_commits_early() const { return shows_commits_early_; }

  bool is_usable() const { return is_usable_; }
  const std::string& address() const { return address_; }

 private:
  struct Close {
    void operator()(st_mysql* handle) const;
    void operator()(st_mysql_stmt* statement) const;
  };

  bool log_in(const Location& location, Tls tls);
  st_mysql_stmt* prepare(const std::string& statement);
  void give_up_bulk();
  // For the statement's last error, or else the connection's.
  [[noreturn]] void fail(sharded::SteadyClock::time_point started,
                         st_mysql_stmt* statement = nullptr);

  std::string address_;
  std::chrono::seconds timeout_;
  // Destroyed after the handle, when closing them sends nothing.
  std::map<std::string, std::unique_ptr<st_mysql_stmt, Close>> prepared_;
  std::unique_ptr<st_mysql, Close> handle_;
  sharded::SteadyClock::time_point checked_at_;
  bool accepts_loss_;
  bool shows_commits_early_ = true;
  bool takes_bulk_ = false;
  bool is_usable_ = true;
};

}  // namespace orderbase::mysql
