#include "store/embedded/backup/shelf.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/output_file.h"
#include "base/text.h"
#include "json/document.h"
#include "json/members.h"
#include "kv/failures.h"
#include "store/embedded/checkpoints.h"

namespace orderbase::embedded::backup {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kBackupFormat = 1;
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

// Returns the hash of its pieces, each of which seeds the next.
Result<std::string> read_through(const fs::path& file, const Shelf::TakePiece& take) {
  std::uint64_t hash = 0;
  std::uint64_t offset = 0;
  for (std::string piece; !(piece = read_piece(file, offset)).empty(); offset += piece.size()) {
    hash = hash_of(piece, hash);
    if (take) TRY(take(piece));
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

Result<> Progress::add(std::uint64_t bytes) {
  if (oversight_.stop.stop_requested()) return Error{ErrorCode::kUnavailable, "stopped"};
  done_bytes_ = std::min(done_bytes_ + bytes, total_bytes_);
  if (oversight_.on_progress) oversight_.on_progress(done_bytes_, total_bytes_);
  return {};
}

Result<Shelf> Shelf::open(const fs::path& folder) {
  if (exists(folder / kMarker)) return Shelf(folder);
  return Error{ErrorCode::kNotFound, "there are no backups in " + folder.string()};
}

Result<Shelf> Shelf::open_or_create(const fs::path& folder) {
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
  Shelf shelf(folder);
  TRY(create_private_folder(shelf.files()));
  return shelf;
}

std::vector<std::uint64_t> Shelf::numbers() const {
  std::vector<std::uint64_t> numbers;
  for (const fs::path& file : fs::directory_iterator(folder_)) {
    const std::string stem = file.stem();
    const auto number = parse_unsigned(stem.substr(std::min(stem.size(), kManifestStart.size())));
    if (number && file == manifest(*number)) numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

Result<StoreImage> Shelf::read(std::uint64_t number) const {
  const fs::path file = manifest(number);
  if (!exists(file)) {
    return Error{ErrorCode::kNotFound,
                 fmt::format("there is no backup {} in {}", number, folder_.string())};
  }
  std::string text;
  TRY(read_through(file, [&text](std::string_view piece) {
    text += piece;
    return Result<>();
  }));
  Result<StoreImage> image = parse_manifest(text);
  if (image) return image;
  const auto& [code, message] = std::tie(image.error().code, image.error().message);
  if (code == ErrorCode::kUnsupported) return Error{code, file.string() + ' ' + message};
  return Error{ErrorCode::kUnavailable, fmt::format("{} is damaged: {}", file.string(), message)};
}

Result<> Shelf::write(std::uint64_t number, const StoreImage& image) const {
  TRY(sync_folder(files()));
  OutputFile file(manifest(number));
  TRY(file.write(fmt::format(R"({{"format":{},"checksum":"{}","backup":{}}}{})", kBackupFormat,
                             checksum_of(image), json_of(image), '\n')));
  return file.finish();
}

void Shelf::remove(std::uint64_t number) const {
  fs::remove(manifest(number));
}

Result<std::string> Shelf::admit(const fs::path& arrived, std::string_view identity) const {
  std::string name = fmt::format("{}-{}", identity, TRY(read_through(arrived, {})));
  fs::rename(arrived, files() / name);
  return name;
}

Result<std::string> Shelf::find_fault(const StoreFile& file, const TakePiece& take) const {
  const fs::path path = files() / file.identity;
  if (!exists(path)) return path.string() + " is missing";
  if (const std::uint64_t bytes = file_size(path); bytes != file.bytes)
    return fmt::format("{} has {} bytes in place of {}", path.string(), bytes, file.bytes);
  if (!take || file.identity.ends_with(TRY(read_through(path, take)))) return std::string();
  return path.string() + " is damaged";
}

fs::path Shelf::manifest(std::uint64_t number) const {
  return folder_ / fmt::format("{}{}.json", kManifestStart, number);
}

Summary summarize(std::uint64_t number, const StoreImage& image) {
  Summary summary{.number = number, .at = image.at, .files = image.files.size()};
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

Result<std::vector<Listed>> list(const fs::path& folder, Scrutiny scrutiny,
                                 const Oversight& oversight) {
  return kv::guarded<std::vector<Listed>>([&]() -> Result<std::vector<Listed>> {
    const Shelf shelf = TRY(Shelf::open(folder));
    std::vector<Listed> backups;
    struct Shared {
      StoreFile file;
      std::vector<std::size_t> backups;
    };
    std::map<std::string, Shared> files;
    std::uint64_t total_bytes = 0;
    for (const std::uint64_t number : shelf.numbers()) {
      const Result<StoreImage> image = shelf.read(number);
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
    Progress progress(oversight, total_bytes);
    Shelf::TakePiece count;
    if (scrutiny == Scrutiny::kContent)
      count = [&progress](std::string_view piece) { return progress.add(piece.size()); };
    for (const auto& [name, shared] : files) {
      const std::string fault = TRY(shelf.find_fault(shared.file, count));
      if (fault.empty()) continue;
      for (const std::size_t index : shared.backups) backups[index].faults.push_back(fault);
    }
    return backups;
  });
}

}  // namespace orderbase::embedded::backup
