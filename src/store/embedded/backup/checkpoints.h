#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <mutex>
#include <string_view>
#include <thread>

#include "kv/database.h"
#include "store/backup_source.h"

namespace orderbase::embedded {

// The sub-folder of a data folder that is emptied whenever the store is opened.
inline constexpr std::string_view kCheckpointsFolder = "checkpoints";

// The RocksDB checkpoints that backups are reading, each in its own folder. A checkpoint pins disk
// space, so it is removed after `timeout` without a read. Safe from any thread. Disk failures are
// thrown.
class Checkpoints {
 public:
  Checkpoints(std::filesystem::path folder, std::chrono::milliseconds timeout);
  ~Checkpoints();

  StoreImage begin(kv::Database& db, Timestamp now);
  Result<std::string> read(std::string_view id, std::string_view file, std::uint64_t offset);
  void end(std::string_view id);
  // Waits until the checkpoints that exist now have ended. Returns false if it is stopped.
  bool wait_for_current(const std::stop_token& stop);

 private:
  using Time = std::chrono::steady_clock;

  struct Checkpoint {
    std::vector<StoreFile> files;
    Time::time_point read_at;
  };

  void expire_idle(const std::stop_token& stop);
  void remove(std::string_view id) const;

  std::filesystem::path folder_;
  std::chrono::milliseconds timeout_;
  std::mutex mutex_;
  std::map<std::string, Checkpoint, std::less<>> checkpoints_;
  std::jthread expiry_thread_;
};

// A hash that identifies a file's content. For a table only the end is read, where RocksDB records
// which process wrote it and when.
std::string identity_of(const std::filesystem::path& file, std::string_view name);
bool is_table_file(std::string_view name);
// Reads a few MiB from `offset`, or nothing at the end of the file.
std::string read_chunk(const std::filesystem::path& file, std::uint64_t offset);

}  // namespace orderbase::embedded
