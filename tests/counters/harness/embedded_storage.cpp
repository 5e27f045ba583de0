#include <gtest/gtest.h>

#include "counters/harness/storage.h"
#include "kv/database.h"

namespace orderbase::counters {

EmbeddedStorage::EmbeddedStorage() {
  std::string folder = testing::TempDir() + "orderbase-XXXXXX";
  EXPECT_NE(mkdtemp(folder.data()), nullptr);
  folder_ = folder;
}

EmbeddedStorage::~EmbeddedStorage() {
  std::filesystem::remove_all(folder_);
}

Result<std::unique_ptr<Engine>> EmbeddedStorage::open() {
  const std::shared_ptr<kv::Database> database = TRY(kv::Database::open(
      {.folder = data_folder(), .cache_bytes = 8 << 20, .write_buffer_bytes = 1, .env = env}));
  database_ = database;
  return embedded::open_engine(database, options);
}

std::uint64_t EmbeddedStorage::bytes() {
  database()->flush();
  std::uint64_t bytes = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder_)) {
    std::error_code is_gone;
    const std::uint64_t size = file.path().extension() == ".sst" ? file.file_size(is_gone) : 0;
    bytes += is_gone ? 0 : size;
  }
  return bytes;
}

}  // namespace orderbase::counters
