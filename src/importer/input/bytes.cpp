#include "importer/input/bytes.h"

#include <string_view>
#include <utility>

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <zlib.h>

namespace orderbase::importer {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{128} << 10;

Error damage(std::int64_t position, const char* detail) {
  return {ErrorCode::kInvalidParameter,
          fmt::format("the archive is cut off or damaged, at or before its byte {} ({})", position,
                      detail != nullptr ? detail : "it cannot be unpacked")};
}

class PlainBytes final : public Bytes {
 public:
  explicit PlainBytes(File file) : file_(std::move(file)) {}

  Result<std::size_t> read(std::span<char> into) override {
    const std::size_t size = std::fread(into.data(), 1, into.size(), file_.get());
    if (std::ferror(file_.get()) != 0) return system_failure("the file cannot be read");
    return size;
  }

 private:
  File file_;
};

// Uses zlib's inflate(). libarchive does not check gzip's checksum, and gzread() takes a damaged
// second member for the end of the file.
class GzipBytes final : public Bytes {
 public:
  explicit GzipBytes(File file) : packed_(std::move(file)) {
    constexpr int kGzipOnly = 16;
    inflateInit2(&stream_, MAX_WBITS + kGzipOnly);
  }
  ~GzipBytes() override { inflateEnd(&stream_); }

  Result<std::size_t> read(std::span<char> into) override {
    stream_.next_out = unsigned_bytes(into);
    stream_.avail_out = static_cast<uInt>(into.size());
    while (stream_.avail_out == into.size()) {
      if (stream_.avail_in == 0) TRY(refill());
      if (stream_.avail_in == 0 && between_members_) break;
      // Tapes and some uploaders pad a file with zeros.
      if (between_members_ && *stream_.next_in == 0) {
        ++stream_.next_in;
        --stream_.avail_in;
        continue;
      }
      if (std::exchange(between_members_, false)) inflateReset(&stream_);
      const int status = inflate(&stream_, Z_NO_FLUSH);
      between_members_ = status == Z_STREAM_END;
      if (status != Z_OK && status != Z_STREAM_END) {
        return damage(position_ - stream_.avail_in,
                      status == Z_BUF_ERROR ? "its end is missing" : stream_.msg);
      }
    }
    return into.size() - stream_.avail_out;
  }

 private:
  static Bytef* unsigned_bytes(std::span<char> bytes) {
    return static_cast<Bytef*>(static_cast<void*>(bytes.data()));
  }

  Result<> refill() {
    stream_.avail_in = static_cast<uInt>(TRY(packed_.read(block_)));
    stream_.next_in = unsigned_bytes(block_);
    position_ += stream_.avail_in;
    return {};
  }

  PlainBytes packed_;
  std::vector<char> block_ = std::vector<char>(kBlockBytes);
  z_stream stream_{};
  std::int64_t position_ = 0;
  bool between_members_ = false;
};

class ArchiveBytes final : public Bytes {
 public:
  ~ArchiveBytes() override { archive_read_free(archive_); }

  // Enables only the source's own format, because libarchive mistakes some small CSV files for
  // other formats.
  Result<> open(const Source& source) {
    if (source.compression == Compression::kZip) {
      archive_read_support_format_zip_seekable(archive_);
    } else {
      archive_read_support_filter_zstd(archive_);
      archive_read_support_filter_xz(archive_);
      archive_read_support_format_raw(archive_);
      archive_read_support_format_empty(archive_);
    }
    if (archive_read_open_filename(archive_, source.path.c_str(), kBlockBytes) == ARCHIVE_OK) {
      return {};
    }
    return damage(static_cast<std::int64_t>(source.file_bytes), archive_error_string(archive_));
  }

  // Moves to the next entry and returns its name, or nothing after the last.
  Result<std::optional<std::string>> next_entry() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_, &entry);
    at_end_ = status == ARCHIVE_EOF;
    if (at_end_) return std::nullopt;
    if (status < ARCHIVE_WARN) return failure();
    if (archive_entry_is_encrypted(entry) != 0) {
      return Error{ErrorCode::kInvalidParameter, "the archive has a password. Unpack it first"};
    }
    const char* name = archive_entry_pathname(entry);
    if (name != nullptr) return name;
    return archive_entry_filetype(entry) == AE_IFDIR ? "/" : "(unreadable name)";
  }

  Result<std::size_t> read(std::span<char> into) override {
    const la_ssize_t size = at_end_ ? 0 : archive_read_data(archive_, into.data(), into.size());
    if (size < 0) return failure();
    return static_cast<std::size_t>(size);
  }

 private:
  Error failure() const {
    const char* detail = archive_error_string(archive_);
    // Windows packs a large file with Deflate64, which libarchive lacks.
    if (detail != nullptr && std::string_view(detail).starts_with("Unsupported ZIP compression")) {
      return {ErrorCode::kInvalidParameter,
              fmt::format("{}. Unpack the archive first, as with unzip or 7z", detail)};
    }
    return damage(archive_filter_bytes(archive_, -1), detail);
  }

  archive* archive_ = archive_read_new();
  bool at_end_ = false;
};

}  // namespace

Result<std::unique_ptr<Bytes>> open_bytes(const Source& source, std::uint64_t offset) {
  if (source.compression == Compression::kZip || source.compression == Compression::kZstdOrXz) {
    auto bytes = std::make_unique<ArchiveBytes>();
    TRY(bytes->open(source));
    for (std::size_t entry = 0; entry <= source.member; ++entry) TRY(bytes->next_entry());
    return bytes;
  }
  File file(std::fopen(source.path.c_str(), "rb"));
  if (!file || fseeko(file.get(), static_cast<off_t>(offset), SEEK_SET) != 0) {
    return system_failure("the file cannot be read");
  }
  if (source.compression == Compression::kGzip) return std::make_unique<GzipBytes>(std::move(file));
  return std::make_unique<PlainBytes>(std::move(file));
}

Result<std::vector<std::string>> zip_entries(const Source& zip) {
  ArchiveBytes bytes;
  TRY(bytes.open(zip));
  std::vector<std::string> names;
  while (std::optional<std::string> name = TRY(bytes.next_entry()))
    names.push_back(*std::move(name));
  return names;
}

}  // namespace orderbase::importer
