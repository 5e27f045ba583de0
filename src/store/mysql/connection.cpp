#include "store/mysql/connection.h"

#include <chrono>
#include <cstdint>
#include <span>
#include <vector>

#include <errmsg.h>
#include <fmt/core.h>
#include <mysql.h>
#include <mysqld_error.h>

#include "base/text.h"
#include "store/sharded/engine/rows.h"

namespace orderbase::mysql {
namespace {

using sharded::FailureKind;
using sharded::SteadyClock;

constexpr unsigned kConnectSeconds = 3;
constexpr unsigned kClosedWhileIdle = 4031;  // MySQL's code, which MariaDB's headers lack
// By default a server allows 16,382 prepared statements, over all its clients.
constexpr std::size_t kMaxPrepared = 160;
// This is shorter than a failover takes between making one server read-only and the first write on
// the next.
constexpr std::chrono::milliseconds kCheckInterval(100);

// Finds the settings under which a commit is visible before it is durable: there is no binary log,
// or semi-synchronous replication waits after the commit.
constexpr std::string_view kEarlyCommitSettingsQuery =
    "SHOW GLOBAL VARIABLES WHERE (Variable_name = _utf8mb4'log_bin' AND Value = _utf8mb4'OFF') OR "
    "Value = _utf8mb4'AFTER_COMMIT'";

// The SQL mode is set by its own statement, because it decides how the rest is parsed. The
// versioned comments, one for MariaDB and one for MySQL, keep a long list of keys from being
// planned as a table scan.
constexpr std::string_view kSessionSettings = R"(
  SET sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION';
  SET NAMES binary;
  SET autocommit = 1, completion_type = 0, time_zone = '+00:00', sql_safe_updates = 0,
      sql_big_selects = 1, sql_select_limit = 18446744073709551615, innodb_lock_wait_timeout = 2,
      lock_wait_timeout = 2, net_read_timeout = 5, net_write_timeout = 5, wait_timeout = 28800,
      eq_range_index_dive_limit = 1
      /*M!100600 , in_predicate_conversion_threshold = 0 */
      /*!80000 , range_optimizer_max_mem_size = 0 */;
  SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ)";

FailureCause cause_of(unsigned code) {
  switch (code) {
    case ER_CONNECTION_KILLED:
    case ER_SERVER_SHUTDOWN:
    case ER_QUERY_INTERRUPTED:
    case ER_NET_READ_ERROR:
    case ER_NET_READ_INTERRUPTED:
    case kClosedWhileIdle:
      return FailureCause::kLost;
    case ER_LOCK_DEADLOCK:
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_TABLE_DEF_CHANGED:
      return FailureCause::kContended;
    case ER_NO_SUCH_TABLE:
    case ER_BAD_DB_ERROR:
      return FailureCause::kNoSuchTable;
    case ER_OPTION_PREVENTS_STATEMENT:
    case ER_READ_ONLY_MODE:
      return FailureCause::kReadOnly;
    case ER_DUP_ENTRY:
    case ER_RECORD_FILE_FULL:
    case ER_TABLEACCESS_DENIED_ERROR:
      return FailureCause::kRefused;
    default:
      return code >= CR_MIN_ERROR && code <= CR_MAX_ERROR ? FailureCause::kLost
                                                          : FailureCause::kOther;
  }
}

const char* or_null(const std::string& text) {
  return text.empty() ? nullptr : text.c_str();
}

void set_options(MYSQL* handle, const Location& location, Tls tls, unsigned timeout_seconds) {
  const unsigned protocol =
      location.endpoint.socket.empty() ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
  const unsigned sends_local_files = 0;
  mysql_options(handle, MYSQL_OPT_PROTOCOL, &protocol);
  mysql_options(handle, MYSQL_OPT_LOCAL_INFILE, &sends_local_files);
  mysql_options(handle, MYSQL_OPT_CONNECT_TIMEOUT, &kConnectSeconds);
  mysql_options(handle, MYSQL_OPT_READ_TIMEOUT, &timeout_seconds);
  mysql_options(handle, MYSQL_OPT_WRITE_TIMEOUT, &timeout_seconds);
  if (tls == Tls::kOff) return;
  const my_bool verifies = tls == Tls::kVerified ? 1 : 0;
  mysql_ssl_set(handle, or_null(location.login.tls_key), or_null(location.login.tls_cert),
                or_null(location.login.tls_ca), nullptr, nullptr);
  mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
}

bool lacks_tls(MYSQL* handle, bool is_connected) {
  if (is_connected) return mysql_get_ssl_cipher(handle) == nullptr;
  unsigned long capabilities = 0;  // stays 0 if the server sent no greeting
  mariadb_get_infov(handle, MARIADB_CONNECTION_SERVER_CAPABILITIES, &capabilities);
  return capabilities != 0 && (capabilities & CLIENT_SSL) == 0;
}

MYSQL_TIME datetime_of(std::uint64_t milliseconds) {
  namespace chrono = std::chrono;
  const chrono::sys_time<chrono::milliseconds> time{chrono::milliseconds(milliseconds)};
  const auto day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(day);
  const auto of_day = static_cast<unsigned>((time - day).count());
  return {.year = static_cast<unsigned>(static_cast<int>(date.year())),
          .month = static_cast<unsigned>(date.month()),
          .day = static_cast<unsigned>(date.day()),
          .hour = of_day / 3'600'000,
          .minute = of_day / 60'000 % 60,
          .second = of_day / 1000 % 60,
          .second_part = of_day % 1000 * 1000UL};
}

// Converts rows to the arrays of a bulk statement, one for each column. The rows must outlive it.
class BulkParameters {
 public:
  BulkParameters(std::span<const sharded::Column> columns, std::span<const sharded::Row> rows);

  MYSQL_BIND* bindings() { return bindings_.data(); }

 private:
  struct Array {
    MYSQL_BIND bind(sharded::ColumnType type, std::span<const sharded::Row> rows, std::size_t cell);

    std::vector<std::uint64_t> numbers;
    std::vector<MYSQL_TIME> times;
    std::vector<const void*> addresses;  // of the times or the texts
    std::vector<unsigned long> sizes;
  };

  std::vector<Array> arrays_;
  std::vector<MYSQL_BIND> bindings_;
};

BulkParameters::BulkParameters(std::span<const sharded::Column> columns,
                               std::span<const sharded::Row> rows)
    : arrays_(columns.size()) {
  for (std::size_t cell = 0; cell < columns.size(); ++cell)
    bindings_.push_back(arrays_[cell].bind(columns[cell].type, rows, cell));
}

MYSQL_BIND BulkParameters::Array::bind(sharded::ColumnType type, std::span<const sharded::Row> rows,
                                       std::size_t cell) {
  if (type == sharded::ColumnType::kNumber) {
    numbers.reserve(rows.size());
    for (const sharded::Row& row : rows) numbers.push_back(sharded::number_in(row[cell]));
    return {.buffer = numbers.data(), .buffer_type = MYSQL_TYPE_LONGLONG, .is_unsigned = 1};
  }
  addresses.reserve(rows.size());
  if (type == sharded::ColumnType::kTime) {
    times.reserve(rows.size());
    for (const sharded::Row& row : rows)
      addresses.push_back(&times.emplace_back(datetime_of(sharded::number_in(row[cell]))));
    return {.buffer = addresses.data(), .buffer_type = MYSQL_TYPE_DATETIME};
  }
  sizes.reserve(rows.size());
  for (const sharded::Row& row : rows) {
    addresses.push_back(sharded::text_in(row[cell]).data());
    sizes.push_back(sharded::text_in(row[cell]).size());
  }
  return {.length = sizes.data(), .buffer = addresses.data(), .buffer_type = MYSQL_TYPE_BLOB};
}

// `number` gets the parameter's value or its size, and must outlive the binding.
MYSQL_BIND binding_of(const Connection::Parameter& parameter, unsigned long& number) {
  static_assert(sizeof(number) == sizeof(std::uint64_t));
  const auto* bytes = std::get_if<std::string_view>(&parameter);
  number = bytes ? bytes->size() : std::get<std::uint64_t>(parameter);
  if (!bytes) return {.buffer = &number, .buffer_type = MYSQL_TYPE_LONGLONG, .is_unsigned = 1};
  // NOLINTNEXTLINE(*-const-cast): the library only reads a parameter
  char* start = const_cast<char*>(bytes->empty() ? "" : bytes->data());
  return {.length = &number, .buffer = start, .buffer_type = MYSQL_TYPE_BLOB};
}

}  // namespace

StatementFailure::StatementFailure(const Error& error, FailureCause cause)
    : Failure(error,
              cause <= FailureCause::kReadOnly ? FailureKind::kTransient : FailureKind::kPermanent),
      cause_(cause) {}

void Connection::Close::operator()(st_mysql* handle) const {
  mysql_close(handle);
}

void Connection::Close::operator()(st_mysql_stmt* statement) const {
  mysql_stmt_close(statement);
}

Connection::Connection(const Location& location, std::chrono::seconds timeout)
    : address_(location.endpoint.address()),
      timeout_(timeout),
      accepts_loss_(location.login.accepts_loss) {
  [[maybe_unused]] static const int initialized = mysql_library_init(0, nullptr, nullptr);
  // The library refuses to send the login to a server without TLS only when it verifies
  // certificates. So tls=required tries a verified connection first.
  const Tls tls = location.tls();
  bool is_connected = log_in(location, tls == Tls::kOff ? tls : Tls::kVerified);
  const auto has_refused_certificate = [this] {
    return mysql_errno(handle_.get()) == CR_SSL_CONNECTION_ERROR;
  };
  if (tls == Tls::kRequired && has_refused_certificate()) is_connected = log_in(location, tls);
  if (!is_connected) {
    const unsigned code = mysql_errno(handle_.get());
    const bool is_full = code == ER_CON_COUNT_ERROR || code == ER_TOO_MANY_USER_CONNECTIONS ||
                         code == ER_USER_LIMIT_REACHED;
    const bool needs_authority = has_refused_certificate() && location.login.tls_ca.empty();
    throw Failure(
        {is_full ? ErrorCode::kOverloaded : ErrorCode::kUnavailable,
         fmt::format("cannot connect to the database {}: {}{}", address_,
                     mysql_error(handle_.get()),
                     needs_authority ? " (tls_ca=FILE in its URL names who to trust)" : "")});
  }
  run(kSessionSettings);
  unsigned long capabilities = 0;
  mariadb_get_infov(handle_.get(), MARIADB_CONNECTION_EXTENDED_SERVER_CAPABILITIES, &capabilities);
  takes_bulk_ = (capabilities & (MARIADB_CLIENT_STMT_BULK_OPERATIONS >> 32)) != 0;
  check_primary();
  shows_commits_early_ = !texts_of(kEarlyCommitSettingsQuery).empty();
}

bool Connection::log_in(const Location& location, Tls tls) {
  handle_.reset(mysql_init(nullptr));
  if (!handle_) throw std::bad_alloc();
  set_options(handle_.get(), location, tls, timeout_.count());
  const Endpoint& endpoint = location.endpoint;
  const bool is_connected =
      mysql_real_connect(handle_.get(), endpoint.socket.empty() ? endpoint.host.c_str() : nullptr,
                         location.login.user.c_str(), location.login.password.c_str(), nullptr,
                         endpoint.port, or_null(endpoint.socket),
                         CLIENT_MULTI_STATEMENTS) != nullptr;
  if (tls == Tls::kOff || !lacks_tls(handle_.get(), is_connected)) return is_connected;
  throw Failure(fmt::format(
      "the database {} does not offer TLS. Turn it on there, or add tls=off to its URL to send "
      "the login and the orders in clear",
      address_));
}

void Connection::check_primary() {
  const SteadyClock::time_point started = SteadyClock::now();
  const std::vector<std::string> facts =
      texts_of(
          "SELECT @@read_only, @@innodb_read_only, @@innodb_flush_log_at_trx_commit, "
          "IF(@@log_bin, @@sync_binlog, 1), @@innodb_flush_method")
          .at(0);
  const auto is_on = [](const std::string& value) { return value != "0" && value != "OFF"; };
  if (is_on(facts[0]) || is_on(facts[1])) {
    throw Failure(fmt::format(
        "the database {} is read-only, as a replica is; its address must lead to the primary",
        address_));
  }
  const auto refuse = [this](std::string_view setting, std::string_view value, auto safe) {
    if (accepts_loss_) return;
    throw Failure(fmt::format(
        "a crash of the database {} can lose acknowledged orders, since its {} is {}. Set that to "
        "{}, or add accept_loss=true to its URL",
        address_, setting, value, safe));
  };
  if (facts[2] != "1" && facts[2] != "3") refuse("innodb_flush_log_at_trx_commit", facts[2], 1);
  if (facts[3] != "1") refuse("sync_binlog", facts[3], 1);
  if (facts[4] == "nosync") refuse("innodb_flush_method", facts[4], "O_DIRECT");
  checked_at_ = started;
}

bool Connection::is_due_for_check() const {
  return SteadyClock::now() - checked_at_ > kCheckInterval;
}

void Connection::run(std::string_view statements, const Visit& visit) {
  const SteadyClock::time_point started = SteadyClock::now();
  MYSQL* handle = handle_.get();
  is_usable_ = false;  // until every result has been read
  if (mysql_real_query(handle, statements.data(), statements.size()) != 0) fail(started);
  std::vector<std::optional<std::string_view>> fields;
  for (std::size_t number = 0;;) {
    if (mysql_field_count(handle) > 0) {
      const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result(mysql_store_result(handle),
                                                                    mysql_free_result);
      if (!result) fail(started);
      fields.resize(mysql_num_fields(result.get()));
      while (MYSQL_ROW row = visit ? mysql_fetch_row(result.get()) : nullptr) {
        const unsigned long* sizes = mysql_fetch_lengths(result.get());
        for (std::size_t i = 0; i < fields.size(); ++i)
          fields[i] = row[i] ? std::optional(std::string_view(row[i], sizes[i])) : std::nullopt;
        visit(number, fields);
      }
      ++number;
    }
    const int next = mysql_next_result(handle);
    if (next > 0) fail(started);
    if (next < 0) break;
  }
  is_usable_ = true;
}

std::uint64_t Connection::write(const std::string& statement,
                                std::span<const Parameter> parameters) {
  MYSQL_STMT* prepared = prepare(statement);
  if (prepared == nullptr) return write_as_text(statement, parameters);
  const SteadyClock::time_point started = SteadyClock::now();
  std::vector<unsigned long> numbers(parameters.size());
  std::vector<MYSQL_BIND> bindings(parameters.size());
  for (std::size_t i = 0; i < parameters.size(); ++i)
    bindings[i] = binding_of(parameters[i], numbers[i]);
  if (mysql_stmt_bind_param(prepared, bindings.data()) == 0 && mysql_stmt_execute(prepared) == 0)
    return mysql_stmt_affected_rows(prepared);
  if (mysql_stmt_errno(prepared) != ER_DUP_ENTRY) fail(started, prepared);
  return 0;
}

std::uint64_t Connection::write_as_text(std::string_view statement,
                                        std::span<const Parameter> parameters) {
  std::string text;
  for (const Parameter& parameter : parameters) {
    const std::size_t mark = statement.find('?');
    const auto* bytes = std::get_if<std::string_view>(&parameter);
    text += statement.substr(0, mark);
    text += bytes ? fmt::format("x'{}'", to_hex(*bytes))
                  : std::to_string(std::get<std::uint64_t>(parameter));
    statement.remove_prefix(mark + 1);
  }
  text += statement;
  const SteadyClock::time_point started = SteadyClock::now();
  if (mysql_real_query(handle_.get(), text.data(), text.size()) == 0)
    return mysql_affected_rows(handle_.get());
  if (mysql_errno(handle_.get()) != ER_DUP_ENTRY) fail(started);
  return 0;
}

bool Connection::run_in_bulk(const std::string& statement, std::span<const sharded::Column> columns,
                             std::span<const sharded::Row> rows) {
  MYSQL_STMT* prepared = prepare(statement);
  if (prepared == nullptr) return false;
  const SteadyClock::time_point started = SteadyClock::now();
  BulkParameters parameters(columns, rows);
  const auto count = static_cast<unsigned>(rows.size());
  if (mysql_stmt_attr_set(prepared, STMT_ATTR_ARRAY_SIZE, &count) == 0 &&
      mysql_stmt_bind_param(prepared, parameters.bindings()) == 0 &&
      mysql_stmt_execute(prepared) == 0)
    return true;
  if (mysql_stmt_errno(prepared) != ER_BINLOG_NON_SUPPORTED_BULK) fail(started, prepared);
  give_up_bulk();
  return false;
}

MYSQL_STMT* Connection::prepare(const std::string& statement) {
  if (const auto known = prepared_.find(statement); known != prepared_.end())
    return known->second.get();
  // Evict a fixed entry, not the least recently used. Shards are written in turn, so the least
  // recently used statement is the next one needed.
  if (prepared_.size() >= kMaxPrepared) prepared_.erase(prepared_.begin());
  const SteadyClock::time_point started = SteadyClock::now();
  std::unique_ptr<MYSQL_STMT, Close> prepared(mysql_stmt_init(handle_.get()));
  if (!prepared) throw std::bad_alloc();
  if (mysql_stmt_prepare(prepared.get(), statement.data(), statement.size()) == 0)
    return prepared_.emplace(statement, std::move(prepared)).first->second.get();
  if (mysql_stmt_errno(prepared.get()) != ER_MAX_PREPARED_STMT_COUNT_REACHED)
    fail(started, prepared.get());
  give_up_bulk();
  return nullptr;
}

void Connection::give_up_bulk() {
  prepared_.clear();
  takes_bulk_ = false;
}

void Connection::fail(SteadyClock::time_point started, MYSQL_STMT* statement) {
  const unsigned code = statement ? mysql_stmt_errno(statement) : mysql_errno(handle_.get());
  std::string reason = statement ? mysql_stmt_error(statement) : mysql_error(handle_.get());
  FailureCause cause = cause_of(code);
  if (cause == FailureCause::kLost && SteadyClock::now() - started >= timeout_)
    cause = FailureCause::kTimedOut;
  is_usable_ = cause == FailureCause::kContended || cause == FailureCause::kNoSuchTable;
  if (cause == FailureCause::kTimedOut)
    reason = fmt::format("no answer in {} seconds", timeout_.count());
  throw StatementFailure(
      {code == ER_RECORD_FILE_FULL ? ErrorCode::kDiskFull : ErrorCode::kUnavailable,
       fmt::format("the database {} failed: {}", address_, reason)},
      cause);
}

Connection::Texts Connection::texts_of(std::string_view query) {
  Texts rows;
  run(query, [&rows](std::size_t /*result*/, Fields fields) {
    std::vector<std::string>& row = rows.emplace_back();
    for (const auto& field : fields) row.emplace_back(field.value_or(""));
  });
  return rows;
}

std::uint64_t Connection::number_of(std::string_view query) {
  const Texts rows = texts_of(query);
  return rows.empty() ? 0 : parse_unsigned(rows.front().front()).value_or(0);
}

}  // namespace orderbase::mysql
