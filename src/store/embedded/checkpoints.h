#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <mutex>
#include <thread>

#include "kv/database.h"
#include "store/backup_source.h"

namespace orderbase::embedded {

// The checkpoints that backups are reading, each in a folder. One holds on to disk space, so it is
// removed when its reader has gone silent. Safe from any thread; failures of the disk are thrown.
class Checkpoints {
 public:
  Checkpoints(std::filesystem::path folder, std::chrono::milliseconds patience);
  ~Checkpoints();

  StoreImage begin(kv::Database& db, Timestamp now);
  Result<std::string> read(std::string_view id, std::string_view file, std::uint64_t offset);
  void end(std::string_view id);
  // Returns true once those that are there now have ended, or false if it is stopped.
  bool outlive(const std::stop_token& stop);

 private:
  using Time = std::chrono::steady_clock;

  struct Held {
    std::vector<StoreFile> files;
    Time::time_point read_at;
  };

  void end_silent_ones(const std::stop_token& stop);
  void remove(std::string_view id) const;

  std::filesystem::path folder_;
  std::chrono::milliseconds patience_;
  std::mutex mutex_;
  std::map<std::string, Held, std::less<>> held_;
  std::jthread watch_;
};

// Of a file with this content. A table's is taken from its end, where RocksDB has written which
// process made it and when.
std::string identity_of(const std::filesystem::path& file, std::string_view name);
bool is_table_file(std::string_view name);
// The next few MiB of a file; none at its end.
std::string read_piece(const std::filesystem::path& file, std::uint64_t offset);

}  // namespace orderbase::embedded
