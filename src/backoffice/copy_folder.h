#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "backoffice/backoffice.h"
#include "backoffice/schema.h"
#include "backoffice/sqlite.h"
#include "base/files.h"
#include "base/result.h"

namespace orderbase::backoffice {

// The copy's files, and the connections that queries read them through.
class CopyFolder {
 public:
  // A connection, in a transaction that shows one commit.
  class ReadTransaction {
   public:
    explicit ReadTransaction(CopyFolder& folder);
    ReadTransaction(const ReadTransaction&) = delete;
    ReadTransaction& operator=(const ReadTransaction&) = delete;
    ~ReadTransaction();

    sql::Connection& db();
    std::uint64_t generation() const { return generation_; }
    // The copy is waiting to start again.
    bool is_outdated() const { return generation_ != folder_.generation_; }

   private:
    CopyFolder& folder_;
    std::optional<sql::Connection> db_;
    std::uint64_t generation_;
    std::uint64_t replacements_;  // when its connection was opened
  };

  // The options must outlive it.
  explicit CopyFolder(const Options& options) : options_(options) {}

  // Keeps the copy that is there if it can be used.
  Result<> open();
  // Ends the queries, and replaces the copy by an empty one. No writer may be open.
  void start_again();

  // A second copy, which is empty at first.
  std::filesystem::path next_file() const { return options_.folder / "next.sqlite"; }
  void create_next(const CopyState& state) const;
  void remove_next() const;
  // Makes it the copy. Queries that are running finish on the old one. No writer may be open.
  void replace_by_next();

  std::filesystem::path file() const { return options_.folder / "copy.sqlite"; }
  std::uint64_t disk_bytes() const;
  // Where the window starts now; 0 without one.
  Timestamp window_start() const;

 private:
  Result<bool> is_usable() const;
  Result<> lock_folder();
  void create() const;

  const Options& options_;
  std::optional<FolderLock> lock_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<sql::Connection> idle_;
  std::size_t readers_ = 0;
  std::uint64_t replacements_ = 0;
  bool is_starting_again_ = false;
  std::atomic<std::uint64_t> generation_ = 0;
};

}  // namespace orderbase::backoffice
