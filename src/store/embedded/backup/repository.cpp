#include "store/embedded/backup/repository.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/files.h"
#include "base/text.h"
#include "json/document.h"
#include "json/fields.h"
#include "kv/failures.h"
#include "store/embedded/backup/checkpoints.h"

namespace orderbase::embedded::backup {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kBackupFormat = 2;
constexpr std::string_view kMarker = "orderbase-backups";
constexpr std::string_view kManifestStart = "backup-";

std::string json_of(const StoreImage& image) {
  std::string text;
  json::Writer out(text);
  write_image(out, image);
  return text;
}

std::string checksum_of(const StoreImage& image) {
  return fmt::format("{:016x}", hash_of(json_of(image)));
}

// Returns the file's hash. Each chunk's hash is the seed for the next.
Result<std::string> read_and_hash(const fs::path& file, const Repository::ChunkSink& take) {
  std::uint64_t hash = 0;
  std::uint64_t offset = 0;
  for (std::string chunk; !(chunk = read_chunk(file, offset)).empty(); offset += chunk.size()) {
    hash = hash_of(chunk, hash);
    if (take) TRY(take(chunk));
  }
  return fmt::format("{:016x}", hash);
}

Result<> create_folder_durably(const fs::path& folder) {
  if (exists(folder)) return {};
  const fs::path parent = (absolute(folder) / "").lexically_normal().parent_path().parent_path();
  TRY(create_folder_durably(parent));
  create_directory(folder);
  return sync_folder(parent);
}

Result<StoreImage> parse_manifest(std::string_view text) {
  const json::Document document = TRY(json::Document::parse(text));
  const std::uint64_t format = TRY(json::count_member(document.root(), "format"));
  if (format > kBackupFormat) {
    return Error{ErrorCode::kUnsupported,
                 fmt::format("is in format {}, which is newer than this orderbase knows (format "
                             "{}); upgrade orderbase",
                             format, kBackupFormat)};
  }
  StoreImage image = TRY(read_image(TRY(json::member(document.root(), "backup"))));
  if (TRY(json::text_member(document.root(), "checksum")) == checksum_of(image)) return image;
  return Error{ErrorCode::kUnavailable, "it fails its checksum"};
}

}  // namespace

Result<> check_not_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) return Error{ErrorCode::kUnavailable, "stopped"};
  return {};
}

Result<> ProgressMeter::add(std::uint64_t bytes) {
  TRY(check_not_stopped(control_.stop));
  done_bytes_ = std::min(done_bytes_ + bytes, total_bytes_);
  if (control_.on_progress) control_.on_progress(done_bytes_, total_bytes_);
  return {};
}

Result<Repository> Repository::open(const fs::path& folder) {
  if (exists(folder / kMarker)) return Repository(folder);
  return Error{ErrorCode::kNotFound, "there are no backups in " + folder.string()};
}

Result<Repository> Repository::open_or_create(const fs::path& folder) {
  if (!exists(folder / kMarker)) {
    if (!is_empty_or_missing(folder)) {
      return Error{ErrorCode::kUnavailable,
                   folder.string() + " holds something else; backups need a folder of their own"};
    }
    TRY(create_private_folder(folder));
    OutputFile marker(folder / kMarker);
    TRY(marker.write(""));
    TRY(marker.finish());
  }
  Repository repository(folder);
  TRY(create_private_folder(repository.files()));
  return repository;
}

std::vector<std::uint64_t> Repository::numbers() const {
  std::vector<std::uint64_t> numbers;
  for (const fs::path& file : fs::directory_iterator(folder_)) {
    const std::string stem = file.stem();
    const auto number = parse_unsigned(stem.substr(std::min(stem.size(), kManifestStart.size())));
    if (number && file == manifest(*number)) numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

Result<StoreImage> Repository::read(std::uint64_t number) const {
  const fs::path file = manifest(number);
  if (!exists(file)) {
    return Error{ErrorCode::kNotFound,
                 fmt::format("there is no backup {} in {}", number, folder_.string())};
  }
  std::string text;
  TRY(read_and_hash(file, [&text](std::string_view chunk) {
    text += chunk;
    return Result<>();
  }));
  Result<StoreImage> image = parse_manifest(text);
  if (image) return image;
  const auto& [code, message] = std::tie(image.error().code, image.error().message);
  if (code == ErrorCode::kUnsupported) return Error{code, file.string() + ' ' + message};
  return Error{ErrorCode::kUnavailable, fmt::format("{} is damaged: {}", file.string(), message)};
}

Result<> Repository::write(std::uint64_t number, const StoreImage& image) const {
  TRY(sync_folder(files()));
  OutputFile file(manifest(number));
  TRY(file.write(fmt::format(R"({{"format":{},"checksum":"{}","backup":{}}}{})", kBackupFormat,
                             checksum_of(image), json_of(image), '\n')));
  return file.finish();
}

void Repository::remove(std::uint64_t number) const {
  fs::remove(manifest(number));
}

Result<std::string> Repository::add_file(const fs::path& downloaded,
                                         std::string_view identity) const {
  std::string name = fmt::format("{}-{}", identity, TRY(read_and_hash(downloaded, {})));
  fs::rename(downloaded, files() / name);
  return name;
}

Result<std::string> Repository::find_fault(const StoreFile& file, const ChunkSink& take) const {
  const fs::path path = files() / file.identity;
  if (!exists(path)) return path.string() + " is missing";
  if (const std::uint64_t bytes = file_size(path); bytes != file.bytes)
    return fmt::format("{} has {} bytes in place of {}", path.string(), bytes, file.bytes);
  if (!take || file.identity.ends_with(TRY(read_and_hash(path, take)))) return std::string();
  return path.string() + " is damaged";
}

fs::path Repository::manifest(std::uint64_t number) const {
  return folder_ / fmt::format("{}{}.json", kManifestStart, number);
}

BackupInfo summarize(std::uint64_t number, const StoreImage& image) {
  BackupInfo summary{
      .number = number, .at = image.at, .files = image.files.size(), .log = image.log};
  for (const StoreFile& file : image.files) summary.bytes += file.bytes;
  return summary;
}

bool is_empty_or_missing(const fs::path& folder) {
  if (!exists(folder)) return true;
  return std::ranges::all_of(fs::directory_iterator(folder), [](const fs::path& entry) {
    return entry.filename() == "lost+found";
  });
}

Result<> create_private_folder(const fs::path& folder) {
  if (exists(folder)) return {};
  TRY(create_folder_durably(folder));
  permissions(folder, fs::perms::owner_all);
  return {};
}

Result<std::vector<ListedBackup>> list(const fs::path& folder, CheckLevel level,
                                       const JobControl& control) {
  return kv::guarded<std::vector<ListedBackup>>([&]() -> Result<std::vector<ListedBackup>> {
    const Repository repository = TRY(Repository::open(folder));
    std::vector<ListedBackup> backups;
    struct Shared {
      StoreFile file;
      std::vector<std::size_t> backups;
    };
    std::map<std::string, Shared> files;
    std::uint64_t total_bytes = 0;
    for (const std::uint64_t number : repository.numbers()) {
      const Result<StoreImage> image = repository.read(number);
      if (!image) {
        backups.push_back({{.number = number}, {image.error().message}});
        continue;
      }
      for (const StoreFile& file : image->files) {
        const auto [shared, is_new] = files.try_emplace(file.identity, Shared{file});
        shared->second.backups.push_back(backups.size());
        if (is_new) total_bytes += file.bytes;
      }
      backups.push_back({summarize(number, *image)});
    }
    ProgressMeter progress(control, total_bytes);
    Repository::ChunkSink count;
    if (level == CheckLevel::kContent)
      count = [&progress](std::string_view chunk) { return progress.add(chunk.size()); };
    for (const auto& [name, shared] : files) {
      const std::string fault = TRY(repository.find_fault(shared.file, count));
      if (fault.empty()) continue;
      for (const std::size_t index : shared.backups) backups[index].faults.push_back(fault);
    }
    return backups;
  });
}

}  // namespace orderbase::embedded::backup
