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

  // The room that writes leave free. The folder need not exist yet.
  static std::uint64_t reserve_under(std::filesystem::path folder);

  // Writes stop while there is still room to flush what was taken, and to start again.
  void check_room() const;
  // Whether it has the room to open the database, and syncs a small file.
  void try_out(const std::filesystem::path& scratch_folder) const;

 private:
  void check_free(std::uint64_t needed_bytes) const;

  rocksdb::Env& env_;
  std::filesystem::path folder_;
  std::uint64_t reserve_bytes_;
  mutable std::atomic<bool> was_full_ = false;
};

}  // namespace orderbase::kv
