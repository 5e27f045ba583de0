#include "kv/disk.h"

#include <algorithm>
#include <vector>

#include <fmt/core.h>
#include <rocksdb/env.h>

#include "base/log.h"
#include "kv/status.h"

namespace orderbase::kv {
namespace {

constexpr std::uint64_t kMaxReserveBytes = std::uint64_t{256} << 20;

}  // namespace

Disk::Disk(rocksdb::Env& env, std::filesystem::path folder)
    : env_(env), folder_(std::move(folder)), reserve_bytes_(reserve_under(folder_)) {}

std::uint64_t Disk::reserve_under(std::filesystem::path folder) {
  for (folder = absolute(folder); !exists(folder);) folder = folder.parent_path();
  return std::min(space(folder).capacity / 16, kMaxReserveBytes);
}

void Disk::check_room() const try {
  check_free(reserve_bytes_);
  if (was_full_ && was_full_.exchange(false)) log_info("the disk has room for writes again");
} catch (const Failure& failure) {
  if (!was_full_.exchange(true)) log_error(failure.what());
  throw;
}

void Disk::probe(const std::filesystem::path& scratch_folder) const {
  // Opening flushes the write-ahead log into tables, which needs as much space again.
  std::vector<rocksdb::Env::FileAttributes> files;
  check(env_.GetChildrenFileAttributes(folder_ / kFilesFolder, &files));
  std::uint64_t log_bytes = 0;
  for (const auto& file : files) log_bytes += file.name.ends_with(".log") ? file.size_bytes : 0;
  check_free(std::max(reserve_bytes_, log_bytes));

  constexpr std::size_t kProbeBytes = std::size_t{64} << 10;
  const std::string probe_file = scratch_folder / "trial";
  check(rocksdb::WriteStringToFile(&env_, std::string(kProbeBytes, '?'), probe_file, true));
  check(env_.DeleteFile(probe_file));
}

void Disk::check_free(std::uint64_t needed_bytes) const {
  std::uint64_t free_bytes = 0;
  check(env_.GetFreeSpace(folder_, &free_bytes));
  if (free_bytes >= needed_bytes) return;
  constexpr double kMebibyte = 1 << 20;
  throw Failure(
      fmt::format("the disk of {} is full: it has {:.1f} MiB free, and writes need {:.1f}",
                  folder_.string(), static_cast<double>(free_bytes) / kMebibyte,
                  static_cast<double>(needed_bytes) / kMebibyte),
      Failure::Cause::kDiskFull);
}

}  // namespace orderbase::kv
