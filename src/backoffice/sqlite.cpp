#include "backoffice/sqlite.h"

#include <algorithm>
#include <new>

#include <fmt/core.h>
#include <sqlite3.h>

namespace orderbase::backoffice::sql {
namespace {

void check(int code, sqlite3* connection) {
  if (code != SQLITE_OK) throw Failure(code, sqlite3_errmsg(connection));
}

// SQLite syncs only at a checkpoint, and then the disk is busy with tens of megabytes, behind which
// the store's commits wait. So a file of the copy is synced after every few that are written.
struct PacedFile {
  sqlite3_io_methods methods;  // first, so that a pointer to it is one to the whole
  const sqlite3_io_methods* system_methods;
  std::size_t unsynced_bytes = 0;
  sqlite3_int64 last_end = 0;
};

int write_paced(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
  constexpr std::size_t kMaxUnsyncedBytes = std::size_t{4} << 20;
  constexpr int kPageBytes = 4096;
  auto& paced = *reinterpret_cast<PacedFile*>(const_cast<sqlite3_io_methods*>(file->pMethods));
  const int code = paced.system_methods->xWrite(file, bytes, size, offset);
  // A short write apart from the last dirties a whole page. A large commit makes thousands, to
  // rewrite the checksums in its log.
  paced.unsynced_bytes += offset == paced.last_end ? size : std::max(size, kPageBytes);
  paced.last_end = offset + size;
  if (code != SQLITE_OK || paced.unsynced_bytes < kMaxUnsyncedBytes) return code;
  paced.unsynced_bytes = 0;
  return paced.system_methods->xSync(file, SQLITE_SYNC_NORMAL | SQLITE_SYNC_DATAONLY);
}

// The PacedFile follows the system's own state, in the memory that SQLite gives for the file.
int open_paced(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags,
               int* opened_flags) {
  sqlite3_vfs* system = sqlite3_vfs_find(nullptr);
  const int code = system->xOpen(system, name, file, flags, opened_flags);
  if (code != SQLITE_OK || (flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL)) == 0) return code;
  auto* paced = new (reinterpret_cast<char*>(file) + system->szOsFile)
      PacedFile{*file->pMethods, file->pMethods};
  paced->methods.xWrite = write_paced;
  file->pMethods = &paced->methods;
  return SQLITE_OK;
}

const char* paced_file_system() {
  static sqlite3_vfs vfs = *sqlite3_vfs_find(nullptr);
  static const char* const name = [] {
    vfs.zName = "orderbase-paced";
    vfs.szOsFile += sizeof(PacedFile);
    vfs.xOpen = open_paced;
    sqlite3_vfs_register(&vfs, /*makeDflt=*/0);
    return vfs.zName;
  }();
  return name;
}

}  // namespace

bool Failure::is_interrupt() const {
  return code_ == SQLITE_INTERRUPT;
}

bool Failure::is_damage() const {
  const std::string_view message = what();
  return code_ == SQLITE_CORRUPT || code_ == SQLITE_NOTADB ||
         message.starts_with("no such table") || message.starts_with("no such index");
}

void Release::operator()(sqlite3* connection) const {
  sqlite3_close_v2(connection);
}

void Release::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

Statement::Statement(sqlite3* connection, std::string_view text) {
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection, text.data(), static_cast<int>(text.size()), &statement,
                           nullptr),
        connection);
  statement_.reset(statement);
}

void Statement::bind(int number, std::int64_t value) {
  check(sqlite3_bind_int64(statement_.get(), number, value), sqlite3_db_handle(statement_.get()));
}

void Statement::bind(int number, std::string_view value) {
  const char* start = value.empty() ? "" : value.data();  // a null pointer would bind NULL
  // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant
  check(sqlite3_bind_blob64(statement_.get(), number, start, value.size(), SQLITE_TRANSIENT),
        sqlite3_db_handle(statement_.get()));
}

bool Statement::step() {
  const int code = sqlite3_step(statement_.get());
  if (code == SQLITE_ROW || code == SQLITE_DONE) return code == SQLITE_ROW;
  throw Failure(code, sqlite3_errmsg(sqlite3_db_handle(statement_.get())));
}

void Statement::reset() {
  sqlite3_reset(statement_.get());  // its result repeats that of the last step
}

bool Statement::run() {
  step();
  return sqlite3_changes(sqlite3_db_handle(statement_.get())) > 0;
}

std::int64_t Statement::integer(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

std::string_view Statement::bytes(int column) const {
  const auto* start = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {start, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

Connection::Connection(const std::filesystem::path& file, Access access, std::size_t cache_bytes) {
  // Counting memory takes a lock that all connections share. It is too late if SQLite is in use.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  const int mode =
      access == Access::kRead ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  sqlite3* connection = nullptr;
  const int code = sqlite3_open_v2(std::filesystem::absolute(file).c_str(), &connection,
                                   mode | SQLITE_OPEN_NOMUTEX, paced_file_system());
  connection_.reset(connection);
  check(code, connection);
  execute(
      fmt::format("PRAGMA busy_timeout = 1000; PRAGMA temp_store = FILE; "
                  "PRAGMA cache_size = -{}",
                  cache_bytes / 1024));
}

void Connection::execute(const std::string& statements) {
  check(sqlite3_exec(connection_.get(), statements.c_str(), nullptr, nullptr, nullptr),
        connection_.get());
}

std::int64_t Connection::integer_of(std::string_view query) {
  Statement statement = prepare(query);
  return statement.step() ? statement.integer(0) : 0;
}

void Connection::interrupt_when(std::function<bool()>* should_stop) {
  constexpr int kInstructionsBetweenAsking = 500;
  const auto ask = [](void* question) {
    return static_cast<int>((*static_cast<std::function<bool()>*>(question))());
  };
  sqlite3_progress_handler(
      connection_.get(), should_stop != nullptr ? kInstructionsBetweenAsking : 0, ask, should_stop);
}

}  // namespace orderbase::backoffice::sql
