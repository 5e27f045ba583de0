#include "backoffice/copy_folder.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "backoffice/periods.h"
#include "backoffice/schema.h"
#include "backoffice/words.h"
#include "base/log.h"

namespace orderbase::backoffice {
namespace {

namespace fs = std::filesystem;

constexpr std::array kFileEndings{"", "-wal", "-shm"};
constexpr std::size_t kSmallCacheBytes = std::size_t{256} << 10;

void create_empty(const fs::path& file, const CopyState& state) {
  for (const char* ending : kFileEndings) fs::remove(file.string() + ending);
  sql::Connection db(file, sql::Access::kWrite, kSmallCacheBytes);
  create_tables(db, state);
}

}  // namespace

CopyFolder::ReadTransaction::ReadTransaction(CopyFolder& folder) : folder_(folder) {
  std::unique_lock lock(folder_.mutex_);
  folder_.changed_.wait(lock, [this] { return !folder_.is_starting_again_; });
  ++folder_.readers_;
  generation_ = folder_.generation_;
  replacements_ = folder_.replacements_;
  if (folder_.idle_.empty()) return;
  db_ = std::move(folder_.idle_.back());
  folder_.idle_.pop_back();
}

CopyFolder::ReadTransaction::~ReadTransaction() {
  try {
    if (db_) db_->interrupt_when(nullptr);
    if (db_) db_->execute("ROLLBACK; BEGIN");
  } catch (const sql::Failure&) {
    db_.reset();  // an interrupt or a failure has ended the transaction
  }
  const std::scoped_lock lock(folder_.mutex_);
  if (db_ && replacements_ == folder_.replacements_) folder_.idle_.push_back(*std::move(db_));
  --folder_.readers_;
  folder_.changed_.notify_all();
}

// A transaction chooses its commit only when it first reads, so idle connections have one begun.
sql::Connection& CopyFolder::ReadTransaction::db() {
  if (db_) return *db_;
  // The lock keeps the file and its log from being replaced between the opening of the two.
  const std::scoped_lock lock(folder_.mutex_);
  replacements_ = folder_.replacements_;
  // Each commit empties a reader's cache, so it is small and the OS page cache is used.
  sql::Connection db(folder_.file(), sql::Access::kRead, folder_.options_.memory_bytes / 128);
  db.execute("PRAGMA schema_version; CREATE TEMP TABLE spill (key, tally); BEGIN");
  return db_.emplace(std::move(db));
}

Result<> CopyFolder::open() try {
  TRY(lock_folder());
  remove_next();
  if (!TRY(is_usable())) create();
  return {};
} catch (const std::exception& failure) {
  return Error{
      ErrorCode::kUnavailable,
      fmt::format("cannot open the back office's copy in {}: {}. It is safe to delete that folder",
                  options_.folder.string(), failure.what())};
}

void CopyFolder::start_again() {
  std::unique_lock lock(mutex_);
  is_starting_again_ = true;
  ++generation_;
  changed_.wait(lock, [this] { return readers_ == 0; });
  idle_.clear();
  // The waiting readers need the lock to wake, so they run only after the new copy is created.
  is_starting_again_ = false;
  changed_.notify_all();
  if (const Result<> locked = lock_folder(); !locked)
    throw std::runtime_error(locked.error().message);
  create();
}

void CopyFolder::create_next(const CopyState& state) const {
  create_empty(next_file(), state);
}

void CopyFolder::remove_next() const {
  std::error_code ignored;  // the next create_next() reports it
  for (const char* ending : kFileEndings) fs::remove(next_file().string() + ending, ignored);
}

void CopyFolder::replace_by_next() {
  const std::scoped_lock lock(mutex_);
  ++replacements_;
  // The file goes before its log, so that a crash leaves no copy, rather than part of one.
  for (const char* ending : kFileEndings) fs::remove(file().string() + ending);
  idle_.clear();
  fs::rename(next_file(), file());
}

std::uint64_t CopyFolder::disk_bytes() const {
  std::uint64_t bytes = 0;
  for (const fs::path& copy : {file(), next_file()}) {
    for (const char* ending : kFileEndings) {
      std::error_code missing;
      const std::uintmax_t size = fs::file_size(copy.string() + ending, missing);
      bytes += missing ? 0 : size;
    }
  }
  return bytes;
}

Timestamp CopyFolder::window_start() const {
  if (!options_.window_ms) return 0;
  const Timestamp oldest = std::max<Timestamp>(options_.clock() - *options_.window_ms, 0);
  return std::max<Timestamp>(options_.zone.start_of_day(oldest), 0);
}

Result<bool> CopyFolder::is_usable() const try {
  if (!fs::exists(file())) return false;
  sql::Connection db(file(), sql::Access::kWrite, kSmallCacheBytes);
  const std::int64_t format = format_of(db);
  if (format > kCopyFormat) {
    return Error{ErrorCode::kUnsupported,
                 fmt::format("the back office's copy is in format {}, which is newer than this "
                             "orderbase knows (format {}); upgrade orderbase, or delete {}",
                             format, kCopyFormat, options_.folder.string())};
  }
  if (format < kCopyFormat) return false;
  CopyState state = CopyState::read(db);
  if (state.folding != folding_version()) return false;
  if (state.kept_from <= window_start()) return true;
  // The window has grown.
  if (state.has_dropped) return false;
  state.kept_from = window_start();
  db.execute("BEGIN");
  state.write(db);
  db.execute("COMMIT");
  return true;
} catch (const std::exception& failure) {
  if (!is_damage(failure)) throw;
  log_warning(
      fmt::format("the back office's copy is damaged ({}), and starts again", failure.what()));
  return false;
}

Result<> CopyFolder::lock_folder() {
  lock_.reset();
  if (fs::create_directories(options_.folder))
    fs::permissions(options_.folder, fs::perms::owner_all);
  lock_ = TRY(FolderLock::take(options_.folder, "give each its own --data"));
  return {};
}

void CopyFolder::create() const {
  const Timestamp now = options_.clock();
  create_empty(file(), {.kept_from = window_start(),
                        .offset = even_span(options_.zone.offset_at(now), 15 * kMinute, 0).start,
                        .folding = folding_version()});
}

}  // namespace orderbase::backoffice
