#include "store/embedded/table_damage.h"

#include <algorithm>
#include <fstream>

#include <gtest/gtest.h>
#include <rocksdb/db.h>

#include "kv/failures.h"
#include "kv/impl.h"
#include "kv/status.h"

namespace orderbase {

namespace fs = std::filesystem;

std::vector<TableFile> split_into_small_tables(const fs::path& folder) {
  const fs::path files = folder / kv::kFilesFolder;
  const kv::Tuning tuning({.folder = folder});
  Lines names;
  kv::check(rocksdb::DB::ListColumnFamilies(tuning.database(), files, &names));
  std::vector<rocksdb::ColumnFamilyDescriptor> families;
  for (const std::string& name : names) {
    families.emplace_back(name, tuning.family(kv::usage_of(name)));
    families.back().options.target_file_size_base = 10'000;
    families.back().options.max_compaction_bytes = 1 << 30;
    families.back().options.compression = rocksdb::kNoCompression;
  }
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  rocksdb::DB* opened = nullptr;
  kv::check(rocksdb::DB::Open(tuning.database(), files, families, &handles, &opened));
  const std::unique_ptr<rocksdb::DB> db(opened);

  std::vector<TableFile> tables;
  for (rocksdb::ColumnFamilyHandle* handle : handles) {
    const kv::Family family(handle);
    rocksdb::CompactRangeOptions whole;
    whole.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForce;
    kv::check(db->CompactRange(whole, handle, nullptr, nullptr));
    rocksdb::TablePropertiesCollection properties;
    kv::check(db->GetPropertiesOfAllTables(handle, &properties));
    for (const auto& [path, table] : properties)
      tables.push_back({handle->GetName(), fs::path(path).filename(), table->data_size});
  }
  std::ranges::sort(tables, {}, &TableFile::name);
  return tables;
}

void flip_byte(const fs::path& file, std::uint64_t offset) {
  std::fstream bytes(file, std::ios::in | std::ios::out | std::ios::binary);
  const int byte = bytes.seekg(static_cast<std::streamoff>(offset)).get();
  ASSERT_TRUE(bytes.seekp(static_cast<std::streamoff>(offset)).put(static_cast<char>(byte ^ 0x10)));
}

void swap_files(const fs::path& one, const fs::path& other) {
  const fs::path aside = one.string() + ".aside";
  rename(one, aside);
  rename(other, one);
  rename(aside, other);
}

void for_each_damage(const fs::path& folder, std::vector<TableFile> tables,
                     const std::string& family,
                     const std::function<void(const TableDamage&)>& check) {
  const fs::path files = folder / kv::kFilesFolder;
  const fs::path sound = folder / "sound";
  fs::copy(files, sound);
  const auto check_and_undo = [&](const std::string& what, const Lines& damaged) {
    SCOPED_TRACE(testing::Message() << family << ' ' << damaged.front() << ": " << what);
    check({family, damaged});
    remove_all(files);
    fs::copy(sound, files);
  };
  std::erase_if(tables, [&](const TableFile& table) { return table.family != family; });
  ASSERT_GE(tables.size(), 3U) << family;
  for (std::size_t i = 0; i < tables.size() && !testing::Test::HasFailure(); ++i) {
    const std::uint64_t data_bytes = tables[i].data_bytes;
    const fs::path file = files / tables[i].name;
    constexpr std::uint64_t kFooterBytes = 53;
    for (const std::uint64_t offset : {std::uint64_t{10}, data_bytes / 2, data_bytes - 10,
                                       data_bytes + 10, file_size(file) - kFooterBytes}) {
      flip_byte(file, offset);
      check_and_undo("byte " + std::to_string(offset), {tables[i].name});
    }
    remove(file);
    check_and_undo("removed", {tables[i].name});
    const std::string& next = tables[(i + 1) % tables.size()].name;
    swap_files(file, files / next);
    check_and_undo("swapped", {tables[i].name, next});
  }
  remove_all(sound);
}

void compact_all(const fs::path& folder) {
  const auto db = kv::Database::open({.folder = folder, .write_buffer_bytes = 1});
  if (!db) return;
  using enum kv::Usage;
  for (const kv::Usage usage : {kSmall, kRandom, kSequential, kIngested, kSummed}) {
    for (const std::string& name : (*db)->family_names(usage)) {
      static_cast<void>(kv::guarded<void>([&] {
        (*db)->compact((*db)->family(usage, name), {});
        return Result<>();
      }));
    }
  }
}

}  // namespace orderbase
