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
#include <variant>
#include <vector>

#include "store/mysql/location.h"
#include "store/sharded/engine/failure.h"
#include "store/sharded/engine/rows.h"

struct st_mysql;
struct st_mysql_stmt;

namespace orderbase::mysql {

using sharded::Failure;

// Why a statement failed. Those up to kReadOnly are transient.
enum class FailureCause : std::uint8_t {
  kLost,         // the connection ended, perhaps after the statement ran
  kTimedOut,     // the same, after the server did not answer in time
  kContended,    // a deadlock, or a lock that was held for too long
  kNoSuchTable,  // for example, because the shard has moved away
  kReadOnly,     // the server is no longer the primary
  kRefused,      // for a reason that shows that nothing was committed
  kOther,
};

class StatementFailure : public Failure {
 public:
  StatementFailure(const Error& error, FailureCause cause);
  FailureCause cause() const { return cause_; }

 private:
  FailureCause cause_;
};

// A blocking connection, for one thread at a time. It sets strict SQL mode, binary text and UTC,
// whatever the server's defaults are. Methods throw a Failure.
class Connection {
 public:
  using Fields = std::span<const std::optional<std::string_view>>;
  // Receives each row. `result` counts only the statements that return rows.
  using Visit = std::function<void(std::size_t result, Fields)>;
  using Texts = std::vector<std::vector<std::string>>;
  using Parameter = std::variant<std::uint64_t, std::string_view>;

  static constexpr int kIdleSeconds = 28'800;

  Connection(const Location& location, std::chrono::seconds timeout);

  // Runs several statements in one round trip, and stops at the first that fails.
  void run(std::string_view statements, const Visit& visit = {});
  // Returns NULL as an empty text.
  Texts texts_of(std::string_view query);
  std::uint64_t number_of(std::string_view query);

  // Runs a write as a prepared statement, or as text if the server has no room for one. Returns how
  // many rows it changed, which is 0 if it met a duplicate key.
  std::uint64_t write(const std::string& statement, std::span<const Parameter> parameters);

  // MariaDB can run one prepared statement on many rows, which saves it from parsing them.
  bool takes_bulk() const { return takes_bulk_; }
  // Returns false, with nothing done, if the server has no room for another prepared statement or
  // its binary log takes only statements.
  bool run_in_bulk(const std::string& statement, std::span<const sharded::Column> columns,
                   std::span<const sharded::Row> rows);

  // Throws if the server is read-only, or its settings can lose a commit. Both can change while the
  // connection is open, so the pool repeats this check.
  void check_primary();
  bool is_due_for_check() const;
  // Whether other sessions can see a commit before it is durable. See CommitLock in sessions.h.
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
  std::uint64_t write_as_text(std::string_view statement, std::span<const Parameter> parameters);
  void give_up_bulk();
  // Throws the statement's last error, or the connection's if there is no statement.
  [[noreturn]] void fail(sharded::SteadyClock::time_point started,
                         st_mysql_stmt* statement = nullptr);

  std::string address_;
  std::chrono::seconds timeout_;
  // Declared before the handle so that they are destroyed after it, when closing sends nothing.
  std::map<std::string, std::unique_ptr<st_mysql_stmt, Close>> prepared_;
  std::unique_ptr<st_mysql, Close> handle_;
  sharded::SteadyClock::time_point checked_at_;
  bool accepts_loss_;
  bool shows_commits_early_ = true;
  bool takes_bulk_ = false;
  bool is_usable_ = true;
};

}  // namespace orderbase::mysql
