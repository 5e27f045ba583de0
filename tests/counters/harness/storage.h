#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "counters/embedded/open.h"
#include "counters/engine.h"

namespace rocksdb {
class Env;
}

namespace orderbase::counters {

// New, empty storage for counters. Opening it again finds the same counters.
class TestStorage {
 public:
  virtual ~TestStorage() = default;

  virtual Result<std::unique_ptr<Engine>> open() = 0;
  // Returns the space in use. An engine must be open.
  virtual std::uint64_t bytes() = 0;
};

class EmbeddedStorage : public TestStorage {
 public:
  EmbeddedStorage();
  ~EmbeddedStorage() override;

  Result<std::unique_ptr<Engine>> open() override;
  std::uint64_t bytes() override;
  std::filesystem::path data_folder() const { return folder_ / "data"; }
  // Returns the open engine's database.
  std::shared_ptr<kv::Database> database() const { return database_.lock(); }

  // These are so small that a few hundred writes cause checkpoints and deep trees.
  embedded::Options options{
      .memory_bytes = 256 << 10, .leaf_bytes = 96, .checkpoint_on_close = false};
  rocksdb::Env* env = nullptr;

 private:
  std::filesystem::path folder_;
  std::weak_ptr<kv::Database> database_;
};

// Only one may exist at a time. Its servers keep running until the process ends.
std::unique_ptr<TestStorage> redis_storage(const std::string& topology);

}  // namespace orderbase::counters
