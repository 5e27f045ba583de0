#include "cli/output/monthly_partitions.h"

#include <cerrno>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

namespace orderbase::cli {
namespace {

// A gzip file cannot be split, so this also bounds what one Spark task reads.
constexpr std::uint64_t kPartBytes = std::uint64_t{128} << 20;
// Orders do not arrive sorted by time, so all months are buffered at once and share this limit.
constexpr std::size_t kMaxUnwrittenBytes = std::size_t{8} << 20;

std::error_code last_system_error() {
  return {errno, std::generic_category()};
}

}  // namespace

MonthlyPartitions::MonthlyPartitions(const std::filesystem::path& folder, std::string ending,
                                     std::string_view head)
    : folder_(weakly_canonical(absolute(folder) / ".")), ending_(std::move(ending)), head_(head) {
  if (!folder_.has_filename()) folder_ = folder_.parent_path();
}

MonthlyPartitions::~MonthlyPartitions() {
  std::error_code ignored;
  if (!temp_folder_.empty()) remove_all(temp_folder_, ignored);
}

Result<> MonthlyPartitions::begin() {
  if (exists(folder_) && !(is_directory(folder_) && is_empty(folder_)))
    return Error{ErrorCode::kUnavailable, folder_.string() + " is not an empty folder"};
  // The final rename replaces the folder. That fails for a mount point, and would leave a shell in
  // a deleted folder if it is the working directory.
  struct stat own {};
  struct stat above {};
  if (::stat(folder_.c_str(), &own) == 0 && ::stat(folder_.parent_path().c_str(), &above) == 0 &&
      (own.st_dev != above.st_dev || equivalent(folder_, ".")))
    return Error{ErrorCode::kUnavailable, "name a new folder inside " + folder_.string()};
  const std::filesystem::path temp_folder =
      fmt::format("{}.{}.partial", folder_.string(), getpid());
  std::error_code cause;
  if (!create_directory(temp_folder, cause)) return failure(cause);
  temp_folder_ = temp_folder;
  return {};
}

Result<> MonthlyPartitions::add(const std::string& month, std::string_view lines) {
  Month& open = months_[month];
  if (open.part_bytes >= kPartBytes) {
    TRY(write(month, open));
    open = {.part = open.part + 1};
  }
  if (open.part_bytes == 0) open.unwritten = head_;
  open.unwritten += lines;
  open.part_bytes += lines.size();
  unwritten_bytes_ += lines.size();
  return unwritten_bytes_ < kMaxUnwrittenBytes ? Result<>() : write_all();
}

Result<> MonthlyPartitions::finish() {
  TRY(write_all());
  // One call syncs all the parts and their folders.
  const int descriptor = ::open(temp_folder_.c_str(), O_RDONLY | O_CLOEXEC);
  std::error_code cause = ::syncfs(descriptor) == 0 ? std::error_code() : last_system_error();
  ::close(descriptor);
  if (!cause) rename(temp_folder_, folder_, cause);
  if (cause) return failure(cause);
  temp_folder_.clear();
  return {};
}

// Each call appends a gzip member to the file. Readers concatenate the members.
Result<> MonthlyPartitions::write(const std::string& name, Month& month) {
  if (month.unwritten.empty()) return {};
  const std::filesystem::path folder = temp_folder_ / ("month=" + name);
  std::error_code cause;
  if (create_directory(folder, cause); cause) return failure(cause);
  const std::filesystem::path part = folder / fmt::format("part-{:05}.{}.gz", month.part, ending_);
  gzFile file = gzopen(part.c_str(), "abe3");
  if (file == nullptr) return failure(last_system_error());
  std::string text;
  text.swap(month.unwritten);
  const bool is_written = gzfwrite(text.data(), text.size(), 1, file) == 1;
  return gzclose(file) == Z_OK && is_written ? Result<>() : failure(last_system_error());
}

Result<> MonthlyPartitions::write_all() {
  for (auto& [name, month] : months_) TRY(write(name, month));
  unwritten_bytes_ = 0;
  return {};
}

Error MonthlyPartitions::failure(std::error_code cause) const {
  return {ErrorCode::kUnavailable,
          fmt::format("cannot write {}: {}", folder_.string(), cause.message())};
}

}  // namespace orderbase::cli
