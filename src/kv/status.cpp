#include "kv/status.h"

#include <algorithm>
#include <optional>
#include <string>

#include <fmt/core.h>
#include <rocksdb/db.h>
#include <rocksdb/sst_file_reader.h>

#include "base/text.h"

namespace orderbase::kv {
namespace {

constexpr std::string_view kDigits = "0123456789";

// Finds a table's number in a RocksDB message. It appears as N.sst, as N.ldb if the file is
// missing, or as "table file N" if the file holds another table's content.
std::optional<std::uint64_t> table_named_in(std::string_view message) {
  constexpr std::string_view kBeforeNumber = "table file ";
  const std::size_t end = std::min(message.find(".sst"), message.find(".ldb"));
  if (end != std::string_view::npos) {
    message = message.substr(0, end);
    return parse_unsigned(message.substr(message.find_last_not_of(kDigits) + 1));
  }
  const std::size_t start = message.find(kBeforeNumber);
  if (start == std::string_view::npos) return std::nullopt;
  message.remove_prefix(start + kBeforeNumber.size());
  return parse_unsigned(message.substr(0, message.find_first_not_of(kDigits)));
}

}  // namespace

Failure failure_from(const rocksdb::Status& status) {
  using enum Failure::Cause;
  const std::string message = status.ToString();
  const Failure::Cause cause = status.IsNoSpace()   ? kDiskFull
                               : status.IsIOError() ? kDisk
                                                    : kPermanent;
  const std::optional<std::uint64_t> table = table_named_in(message);
  if (!table || !(status.IsCorruption() || status.IsPathNotFound())) return {message, cause};
  return {fmt::format("the file {}/{:06}.sst is damaged or missing ({})", kFilesFolder, *table,
                      message),
          cause};
}

void check_table(const std::string& path, rocksdb::Env* env) {
  rocksdb::Options options;
  options.env = env;
  const rocksdb::Status read = rocksdb::SstFileReader(options).Open(path);
  check(read.IsCorruption() ? rocksdb::Status::Corruption(path, read.getState()) : read);
}

void fail_read(const rocksdb::Status& status, rocksdb::DB& db, const Family& family,
               const Range& keys) {
  if (status.IsCorruption() && !table_named_in(status.ToString())) {
    rocksdb::ColumnFamilyMetaData files;
    db.GetColumnFamilyMetaData(family.get(), &files);
    for (const rocksdb::LevelMetaData& level : files.levels) {
      for (const rocksdb::SstFileMetaData& table : level.files) {
        if (table.largestkey >= keys.from && (keys.to.empty() || table.smallestkey < keys.to))
          check_table(table.directory + '/' + table.relative_filename, db.GetEnv());
      }
    }
  }
  throw failure_from(status);
}

}  // namespace orderbase::kv
