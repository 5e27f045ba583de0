#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include <rocksdb/db.h>

#include "base/files.h"
#include "kv/commit_log.h"
#include "kv/database.h"
#include "kv/disk.h"
#include "kv/recovery.h"
#include "kv/tuning.h"

namespace orderbase::kv {

// A family's name in RocksDB starts with its usage, because opening it needs the usage's options.
std::string stored_name(Usage usage, std::string_view name);
Usage usage_of(std::string_view stored);

// The open RocksDB behind a Database. As a CommitLog, it syncs each batch to the write-ahead log.
struct DatabaseImpl final : CommitLog {
  DatabaseImpl(FolderLock folder_lock, Tuning settings, const std::filesystem::path& folder);
  ~DatabaseImpl() override;

  void commit(const WriteBatch& batch) override;
  void write_synced(rocksdb::WriteBatch& changes);

  Family family(Usage usage, std::string_view name);
  std::string name_of_family(std::uint32_t id);
  Family own(rocksdb::ColumnFamilyHandle* handle) const;
  std::vector<rocksdb::ColumnFamilyDescriptor> families_in(
      const std::filesystem::path& folder) const;
  // Throws unless the manifest, the write-ahead log and each table of a checkpoint can be opened.
  void check_copy(const std::filesystem::path& folder) const;
  void open(bool drops_ingested = false);
  void close();

  // Runs a write unless an earlier one has failed. A failure starts a recovery.
  template <typename Write>
  void write(const Write& write) {
    recovery->check();
    try {
      write();
    } catch (const Failure& failure) {
      recovery->report_failure(failure);
      throw;
    }
  }

  FolderLock lock;
  Tuning tuning;
  std::filesystem::path files;
  std::filesystem::path staging;
  Disk disk;
  std::unique_ptr<rocksdb::DB> db;
  std::mutex families_mutex;
  std::map<std::string, Family> families;
  std::atomic<std::uint64_t> staged_files;
  std::atomic<bool> has_written_unsynced = false;
  // Keeps ingests out of a checkpoint, which lists the tables first and the write-ahead log later.
  // It would miss a file ingested in between, yet include the commits that rely on that file.
  std::shared_mutex ingesting;
  std::unique_ptr<Recovery> recovery;
};

}  // namespace orderbase::kv
