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

// A new, empty place for counters. Opening it again finds the same ones.
class Site {
 public:
  virtual ~Site() = default;

  virtual Result<std::unique_ptr<Engine>> open() = 0;
  // The space that they take, while an engine is open.
  virtual std::uint64_t bytes() = 0;
};

class EmbeddedSite : public Site {
 public:
  EmbeddedSite();
  ~EmbeddedSite() override;

  Result<std::unique_ptr<Engine>> open() override;
  std::uint64_t bytes() override;
  std::filesystem::path data_folder() const { return folder_ / "data"; }
  // Of the engine that is open.
  std::shared_ptr<kv::Database> database() const { return database_.lock(); }

  // So small that a few hundred writes reach checkpoints and deep trees.
  embedded::Options options{
      .memory_bytes = 256 << 10, .leaf_bytes = 96, .checkpoint_on_close = false};
  rocksdb::Env* env = nullptr;

 private:
  std::filesystem::path folder_;
  std::weak_ptr<kv::Database> database_;
};

// One at a time, on servers that stay up until the process ends.
std::unique_ptr<Site> redis_site(const std::string& shape);

}  // namespace orderbase::counters
