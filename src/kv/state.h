#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include <rocksdb/db.h>

#include "base/folder_lock.h"
#include "kv/database.h"
#include "kv/disk.h"
#include "kv/recovery.h"
#include "kv/tuning.h"

namespace orderbase::kv {

// A family's stored name starts with its usage, because its settings are needed to open it.
std::string stored_name(Usage usage, std::string_view name);
Usage usage_of(std::string_view stored);

struct Database::State {
  State(FolderLock folder_lock, Tuning settings, const std::filesystem::path& folder);
  ~State();

  Family own(rocksdb::ColumnFamilyHandle* handle) const;
  std::vector<rocksdb::ColumnFamilyDescriptor> families_in(
      const std::filesystem::path& folder) const;
  // Throws unless the manifest, the write-ahead log and each table of a checkpoint can be opened.
  void check_copy(const std::filesystem::path& folder) const;
  void open(bool drops_ingested = false);
  void close();

  // Does a write, unless one before it has failed.
  template <typename Write>
  void write(const Write& write) {
    recovery->check();
    try {
      write();
    } catch (const Failure& failure) {
      recovery->note(failure);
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
  // A checkpoint lists the tables first and the write-ahead log after. An ingest in between would
  // be missing from it, under commits that rely on it.
  std::shared_mutex ingesting;
  std::unique_ptr<Recovery> recovery;
};

}  // namespace orderbase::kv
