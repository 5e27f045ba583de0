#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "store/embedded/page.h"

namespace orderbase::embedded {

// Recently used pages of the log, within a size. A hit costs a small part of one in RocksDB's own
// cache, which matters to a list that reads twenty orders. Safe from any thread.
class PageCache {
 public:
  explicit PageCache(std::size_t capacity_bytes);
  ~PageCache();

  std::shared_ptr<const Page> find(std::uint64_t number);
  void insert(std::shared_ptr<const Page> page);

 private:
  struct Shard;

  std::size_t shard_capacity_;
  std::vector<Shard> shards_;
};

}  // namespace orderbase::embedded
