#include "backoffice/sqlite.h"

#include <algorithm>
#include <set>

#include <gtest/gtest.h>
#include <sqlite3.h>

#include "backoffice/office.h"

namespace orderbase::backoffice {
namespace {

// Stands between SQLite and the system's files, and counts the pages of a write-ahead log that each
// sync has to write.
class LogWatcher {
 public:
  static constexpr sqlite3_int64 kPageBytes = 4096;

  LogWatcher() {
    current = this;
    vfs_.zName = "watched";
    vfs_.xOpen = open;
    sqlite3_vfs_register(&vfs_, /*makeDflt=*/1);
  }
  LogWatcher(const LogWatcher&) = delete;
  LogWatcher& operator=(const LogWatcher&) = delete;
  ~LogWatcher() { sqlite3_vfs_unregister(&vfs_); }

  std::size_t most_dirty_pages = 0;
  std::size_t short_rewrites = 0;
  std::size_t syncs = 0;

 private:
  static int open(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags, int* out) {
    const int code = current->system_->xOpen(current->system_, name, file, flags, out);
    if (code != SQLITE_OK || (flags & SQLITE_OPEN_WAL) == 0) return code;
    current->system_methods_ = file->pMethods;
    current->methods_ = *file->pMethods;
    current->methods_.xWrite = write;
    current->methods_.xSync = sync;
    file->pMethods = &current->methods_;
    return code;
  }

  static int write(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
    LogWatcher& self = *current;
    if (size < kPageBytes && offset < self.end_) ++self.short_rewrites;
    self.end_ = std::max(self.end_, offset + size);
    self.dirty_.insert({offset / kPageBytes, (offset + size - 1) / kPageBytes});
    self.most_dirty_pages = std::max(self.most_dirty_pages, self.dirty_.size());
    return self.system_methods_->xWrite(file, bytes, size, offset);
  }

  static int sync(sqlite3_file* file, int flags) {
    ++current->syncs;
    current->dirty_.clear();
    return current->system_methods_->xSync(file, flags);
  }

  static inline LogWatcher* current = nullptr;  // NOLINT(*-avoid-non-const-global-variables)

  sqlite3_vfs* system_ = sqlite3_vfs_find(nullptr);
  sqlite3_vfs vfs_ = *system_;
  const sqlite3_io_methods* system_methods_ = nullptr;
  sqlite3_io_methods methods_{};
  std::set<sqlite3_int64> dirty_;
  sqlite3_int64 end_ = 0;
};

// Such a transaction ends by rewriting the checksum of every page that it has put in the log.
TEST(CopyFiles, ATransactionThatOutgrowsTheCacheLeavesLittleForAnyOneSync) {
  const Office office;  // for its temporary folder
  const std::filesystem::path file = office.options.folder.parent_path() / "paced.sqlite";
  sql::Connection(file, sql::Access::kWrite, 0).execute("PRAGMA journal_mode = WAL");
  const LogWatcher log;
  sql::Connection(file, sql::Access::kWrite, 0).execute(R"(
      CREATE TABLE pages (body);
      BEGIN;
      WITH RECURSIVE rows (n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM rows WHERE n < 4000)
        INSERT INTO pages SELECT zeroblob(3000) FROM rows;
      UPDATE pages SET body = randomblob(3000) WHERE rowid < 100;
      COMMIT)");
  EXPECT_GT(log.short_rewrites, 3000U);
  EXPECT_LE(log.most_dirty_pages * LogWatcher::kPageBytes, std::size_t{5} << 20);
  EXPECT_LE(log.syncs, 14U);  // for 16 MiB written twice, and the commits'
}

}  // namespace
}  // namespace orderbase::backoffice
