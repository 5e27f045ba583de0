#include "importer/input/source.h"

#include <algorithm>
#include <array>
#include <set>
#include <system_error>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/input/bytes.h"

namespace orderbase::importer {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

Error source_error(std::string_view name, std::string_view problem) {
  return {ErrorCode::kInvalidParameter, fmt::format("{}: {}", name, problem)};
}

// Folders also hold notes, checksums, markers such as _SUCCESS, and the rejects of earlier imports.
bool is_named_like_data(const fs::path& relative) {
  constexpr std::array kEndings{""sv,      ".csv"sv, ".tsv"sv,  ".tab"sv,    ".psv"sv,
                                ".txt"sv,  ".dat"sv, ".json"sv, ".gz"sv,     ".zst"sv,
                                ".zstd"sv, ".xz"sv,  ".zip"sv,  ".ndjson"sv, ".jsonl"sv};
  const auto is_hidden = [](const fs::path& part) {
    return part != "." && (part.native().starts_with('.') || part.native().starts_with('_'));
  };
  const std::string name = lower_case(relative.filename().native());
  return std::none_of(relative.begin(), relative.end(), is_hidden) &&
         !name.starts_with("rejects-") && !name.starts_with("readme") &&
         std::ranges::find(kEndings, fs::path(name).extension().native()) != kEndings.end();
}

Result<Compression> compression_of(const Source& source) {
  std::array<char, 8> first{};
  const std::unique_ptr<Bytes> bytes = TRY(open_bytes(source));
  const std::string_view magic(first.data(), TRY(bytes->read(first)));
  if (magic.starts_with("\x1f\x8b")) return Compression::kGzip;
  if (magic.starts_with("PK\x03\x04") || magic.starts_with("PK\x05\x06")) return Compression::kZip;
  // The second magic number is a skippable frame, which parallel zstd writes first.
  for (const std::string_view start :
       {"\x28\xb5\x2f\xfd"sv, "\x50\x2a\x4d\x18"sv, "\xfd\x37zXZ"sv}) {
    if (magic.starts_with(start)) return Compression::kZstdOrXz;
  }
  if (magic.starts_with("\xd0\xcf\x11\xe0")) {
    return Error{ErrorCode::kInvalidParameter, "this is an Excel workbook. Save it as CSV UTF-8"};
  }
  return Compression::kPlain;
}

class SourceFinder {
 public:
  Result<> add(const std::string& name) {
    if (name == "-") return add_stream(stdin, "standard input");
    std::error_code failure;
    const fs::file_status status = fs::status(name, failure);
    if (failure) return source_error(name, failure.message());
    if (fs::is_directory(status)) return add_folder(name);
    if (fs::is_regular_file(status)) return add_path(name, /*is_in_folder=*/false);
    const File pipe(std::fopen(name.c_str(), "rb"));
    return pipe ? add_stream(pipe.get(), name) : system_failure(name);
  }

  Sources finish() && { return std::move(sources_); }

 private:
  Result<> add_folder(const fs::path& folder) {
    std::set<fs::path> files;
    std::error_code failure;
    for (fs::recursive_directory_iterator entry(folder, failure), end; !failure && entry != end;
         entry.increment(failure)) {
      std::error_code dangling;
      if (!entry->is_directory(dangling) || entry->is_symlink(dangling)) files.insert(*entry);
    }
    if (failure) return source_error(folder.native(), failure.message());
    for (const fs::path& file : files) {
      if (fs::is_regular_file(file, failure) &&
          is_named_like_data(file.lexically_relative(folder))) {
        TRY(add_path(file, /*is_in_folder=*/true));
      } else {
        sources_.left_out.push_back(file.string());
      }
    }
    return {};
  }

  // A file that is given twice, for example by its folder and by its name, is imported once.
  Result<> add_path(const fs::path& path, bool is_in_folder) {
    std::error_code failure;
    const fs::path real = fs::canonical(path, failure);
    if (failure) return source_error(path.native(), failure.message());
    if (!seen_.insert(real).second) return {};
    return add_file({.name = path.string(), .path = real, .is_in_folder = is_in_folder});
  }

  Result<> add_stream(std::FILE* stream, const std::string& name) {
    const auto spool = std::make_shared<File>(TRY(temporary_file()));
    std::vector<char> chunk(std::size_t{1} << 20);
    while (const std::size_t size = std::fread(chunk.data(), 1, chunk.size(), stream)) {
      if (std::fwrite(chunk.data(), 1, size, spool->get()) < size) return temporary_file_failure();
    }
    if (std::ferror(stream) != 0) return system_failure(name);
    if (std::fflush(spool->get()) != 0) return temporary_file_failure();
    return add_file({.name = name, .path = path_of(*spool), .spool = spool});
  }

  Result<> add_file(Source file) {
    std::error_code failure;
    file.file_bytes = fs::file_size(file.path, failure);
    file.modified = fs::last_write_time(file.path, failure);
    const Result<Compression> compression = compression_of(file);
    if (!compression) return source_error(file.name, compression.error().message);
    file.compression = *compression;
    return file.compression == Compression::kZip ? add_members(file) : keep(std::move(file));
  }

  Result<> add_members(const Source& zip) {
    const Result<std::vector<std::string>> names = zip_entries(zip);
    if (!names) return source_error(zip.name, names.error().message);
    if (std::ranges::count(*names, "[Content_Types].xml") + std::ranges::count(*names, "mimetype") >
        0) {
      return source_error(zip.name, "this is a spreadsheet's own format. Save it as CSV UTF-8");
    }
    for (std::size_t i = 0; i < names->size(); ++i) {
      const std::string& name = (*names)[i];
      if (name.ends_with('/')) continue;
      Source member = zip;
      member.name = fmt::format("{}:{}", zip.name, name);
      member.member = i;
      if (names->size() == 1 || is_named_like_data(name)) {
        TRY(keep(std::move(member)));
      } else {
        sources_.left_out.push_back(member.name);
      }
    }
    return {};
  }

  Result<> keep(Source source) {
    if (sources_.found.size() == kMaxSources) {
      return Error{ErrorCode::kTooLarge,
                   fmt::format("an import is limited to {} files", kMaxSources)};
    }
    source.name = as_utf8(source.name);
    sources_.found.push_back(std::move(source));
    return {};
  }

  Sources sources_;
  std::set<fs::path> seen_;
};

}  // namespace

Result<> Source::check_unchanged() const {
  std::error_code gone;
  if (fs::file_size(path, gone) == file_bytes && fs::last_write_time(path, gone) == modified) {
    return {};
  }
  return Error{ErrorCode::kInvalidParameter, "the file changed while it was being imported"};
}

Result<Sources> find_sources(std::span<const std::string> names) {
  SourceFinder finder;
  for (const std::string& name : names) TRY(finder.add(name));
  Sources sources = std::move(finder).finish();
  if (sources.found.empty()) {
    return source_error(fmt::to_string(fmt::join(names, ", ")),
                        "there is no CSV or JSON file in it");
  }
  return sources;
}

}  // namespace orderbase::importer
