#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>

#include "kv/database.h"

namespace orderbase::kv {

// The disk under a data folder. Its methods throw a Failure, and are safe from any thread.
class Disk {
 public:
  Disk(rocksdb::Env& env, std::filesystem::path folder);

  // The bytes that new writes must leave free. The folder need not exist yet.
  static std::uint64_t reserve_under(std::filesystem::path folder);

  // Throws if less than the reserve is free. The reserve is for flushing accepted writes, and for a
  // restart.
  void check_room() const;
  // Throws unless there is space to open the database, and a small file can be synced.
  void probe(const std::filesystem::path& scratch_folder) const;

 private:
  void check_free(std::uint64_t needed_bytes) const;

  rocksdb::Env& env_;
  std::filesystem::path folder_;
  std::uint64_t reserve_bytes_;
  mutable std::atomic<bool> was_full_ = false;
};

}  // namespace orderbase::kv
