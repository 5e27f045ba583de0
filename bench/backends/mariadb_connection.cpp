#include "backends/mariadb_connection.h"

#include <utility>
#include <vector>

#include <mysql.h>

#include "backends/sql.h"
#include "system/host.h"

namespace orderbase::bench {
namespace {

using MariadbHandle = std::unique_ptr<MYSQL, decltype(&mysql_close)>;
using Statement = std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)>;
using TextRows = std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)>;

constexpr std::size_t kMaxCellBytes = 4'096;

Result<MariadbHandle> open_handle(const MariadbAccess& access) {
  MariadbHandle handle(mysql_init(nullptr), mysql_close);
  mysql_options(handle.get(), MYSQL_OPT_NONBLOCK, nullptr);
  mysql_options(handle.get(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
  if (mysql_real_connect(handle.get(), "127.0.0.1", "bench", access.password.c_str(), "bench",
                         access.port, nullptr, CLIENT_MULTI_STATEMENTS) == nullptr) {
    return failure(mysql_error(handle.get()));
  }
  return handle;
}

// Reads a stored result as text.
Result<Answer> fetch_rows(MYSQL_STMT* statement) {
  const std::size_t width = mysql_stmt_field_count(statement);
  Row cells(width, std::string(kMaxCellBytes, '\0'));
  std::vector<unsigned long> sizes(width);
  std::vector<MYSQL_BIND> binds(width);
  for (std::size_t column = 0; column < width; ++column) {
    binds[column] = {.length = &sizes[column],
                     .buffer = cells[column].data(),
                     .buffer_length = kMaxCellBytes,
                     .buffer_type = MYSQL_TYPE_STRING};
  }
  if (mysql_stmt_bind_result(statement, binds.data()) != 0) {
    return failure(mysql_stmt_error(statement));
  }
  Answer rows(mysql_stmt_num_rows(statement));
  for (Row& row : rows) {
    if (mysql_stmt_fetch(statement) != 0) return failure("a row cannot be read whole");
    for (std::size_t column = 0; column < width; ++column) {
      row.emplace_back(cells[column], 0, sizes[column]);
    }
  }
  return rows;
}

// A request is a series of the library's non-blocking calls: execute, store the rows and, after a
// procedure, read on to its final status.
class MariadbConnection : public Connection {
 public:
  MariadbConnection(MariadbHandle handle, std::map<std::string, Statement> statements)
      : statements_(std::move(statements)), handle_(std::move(handle)) {}

  int socket() const override { return static_cast<int>(mysql_get_socket(handle_.get())); }

  Result<IoState> send(const Request& request, ReplyMode mode) override {
    const auto found = statements_.find(request.kind);
    if (found == statements_.end()) return failure("no statement is named " + request.kind);
    statement_ = found->second.get();
    request_ = &request;
    mode_ = mode;
    TRY(bind_parameters());
    begin(kExecute);
    return advance();
  }

  Result<IoState> resume() override {
    waits_for_ = call_->resume(&failed_, statement_, waits_for_);
    return advance();
  }

  Result<Answer> take_answer() override { return std::move(answer_); }

 private:
  struct Call {
    int (*start)(int* failed, MYSQL_STMT* statement);
    int (*resume)(int* failed, MYSQL_STMT* statement, int ready);
  };

  static constexpr Call kExecute{mysql_stmt_execute_start, mysql_stmt_execute_cont};
  static constexpr Call kStoreRows{mysql_stmt_store_result_start, mysql_stmt_store_result_cont};
  static constexpr Call kNextResult{mysql_stmt_next_result_start, mysql_stmt_next_result_cont};

  Result<> bind_parameters() {
    binds_.clear();
    for (const std::string& part : request_->parts) {
      binds_.push_back({.buffer = const_cast<char*>(part.data()),  // only read
                        .buffer_length = part.size(),
                        .buffer_type = MYSQL_TYPE_STRING});
    }
    if (binds_.size() != mysql_stmt_param_count(statement_) ||
        mysql_stmt_bind_param(statement_, binds_.data()) != 0) {
      return failure("the parameters do not fit the statement " + request_->kind);
    }
    return {};
  }

  void begin(const Call& call) {
    call_ = &call;
    waits_for_ = call.start(&failed_, statement_);
  }

  Result<IoState> advance() {
    while (waits_for_ == 0) {
      if (failed_ != 0) return failure(mysql_stmt_error(statement_));
      if (call_ == &kNextResult) return IoState::kDone;
      if (call_ == &kExecute) {
        begin(kStoreRows);
        continue;
      }
      TRY(take_rows());
      if (mysql_stmt_more_results(statement_) == 0) return IoState::kDone;
      begin(kNextResult);
    }
    return (waits_for_ & MYSQL_WAIT_WRITE) != 0 ? IoState::kWantsWrite : IoState::kWantsRead;
  }

  Result<> take_rows() {
    TRY(check_row_count(*request_, mysql_stmt_num_rows(statement_)));
    if (mode_ == ReplyMode::kAnswer) answer_ = TRY(fetch_rows(statement_));
    mysql_stmt_free_result(statement_);
    return {};
  }

  // The handle is destroyed first, so that closing the statements sends nothing.
  std::map<std::string, Statement> statements_;
  MariadbHandle handle_;

  const Request* request_ = nullptr;
  ReplyMode mode_ = ReplyMode::kStatus;
  MYSQL_STMT* statement_ = nullptr;
  std::vector<MYSQL_BIND> binds_;
  const Call* call_ = nullptr;
  int waits_for_ = 0;
  int failed_ = 0;
  Answer answer_;
};

}  // namespace

Result<std::unique_ptr<Connection>> connect_to_mariadb(
    const MariadbAccess& access, const std::map<std::string, std::string>& statements) {
  MariadbHandle handle = TRY(open_handle(access));
  std::map<std::string, Statement> prepared;
  for (const auto& [name, text] : statements) {
    Statement statement(mysql_stmt_init(handle.get()), mysql_stmt_close);
    if (mysql_stmt_prepare(statement.get(), text.data(), text.size()) != 0) {
      return failure(name + ": " + mysql_stmt_error(statement.get()));
    }
    prepared.emplace(name, std::move(statement));
  }
  return std::make_unique<MariadbConnection>(std::move(handle), std::move(prepared));
}

Result<Answer> run_on_mariadb(const MariadbAccess& access, const std::string& sql) {
  const MariadbHandle handle = TRY(open_handle(access));
  Answer answer;
  int status = mysql_query(handle.get(), sql.c_str());
  for (; status == 0; status = mysql_next_result(handle.get())) {
    const TextRows rows(mysql_store_result(handle.get()), mysql_free_result);
    while (MYSQL_ROW cells = rows ? mysql_fetch_row(rows.get()) : nullptr) {
      Row& row = answer.emplace_back();
      for (const char* cell : std::span(cells, mysql_num_fields(rows.get()))) {
        row.emplace_back(cell == nullptr ? "" : cell);
      }
    }
  }
  if (mysql_errno(handle.get()) != 0) return failure(mysql_error(handle.get()));
  return answer;
}

}  // namespace orderbase::bench
