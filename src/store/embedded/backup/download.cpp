#include "store/embedded/backup/download.h"

#include <utility>

#include <fmt/core.h>

#include "base/files.h"
#include "kv/failures.h"
#include "store/embedded/backup/checkpoints.h"

namespace orderbase::embedded::backup {
namespace {

Result<> check_download(const std::filesystem::path& copy, const StoreFile& file) {
  return kv::guarded<void>([&]() -> Result<> {
    if (identity_of(copy, file.name) != file.identity)
      return Error{ErrorCode::kUnavailable, "it changed on its way"};
    if (is_table_file(file.name)) kv::verify_table_file(copy);
    return {};
  });
}

}  // namespace

Download::Download(BackupSource& source, StoreImage image, const JobControl& control)
    : source_(source), image_(std::move(image)), progress_(control, summarize(0, image_).bytes) {}

// A failure is harmless, because the store removes an idle checkpoint by itself.
Download::~Download() {
  static_cast<void>(source_.end_backup(image_.id));
}

Result<> Download::fetch(const StoreFile& file, const std::filesystem::path& target) {
  OutputFile out(target);
  TRY(out.write(""));
  for (std::uint64_t offset = 0; offset < file.bytes;) {
    const std::string chunk = TRY(request_chunk(file, offset));
    if (chunk.empty()) break;
    TRY(out.write(chunk));
    TRY(progress_.add(chunk.size()));
    offset += chunk.size();
  }
  TRY(out.finish());
  const Result<> checked = check_download(target, file);
  if (checked) return {};
  remove(target);
  return Error{ErrorCode::kUnavailable,
               fmt::format("the store's file {} is damaged, so the store was not copied: {}",
                           file.name, checked.error().message)};
}

Result<> Download::skip(const StoreFile& file, std::uint64_t bytes) {
  // An empty read keeps the store from removing the checkpoint as idle.
  if (Time::now() - requested_at_ > std::chrono::minutes(1)) TRY(request_chunk(file, file.bytes));
  return progress_.add(bytes);
}

Result<std::string> Download::request_chunk(const StoreFile& file, std::uint64_t offset) {
  requested_at_ = Time::now();
  return source_.read_backup(image_.id, file.name, offset);
}

}  // namespace orderbase::embedded::backup
