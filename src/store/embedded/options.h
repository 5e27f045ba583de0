#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>

#include "base/time.h"
#include "orders/lifecycle.h"

namespace rocksdb {
class Env;
}

namespace orderbase::replication {
class SharedLog;
}

namespace orderbase::embedded {

// The shape of the index's trees; see tree/README.md. It may change between openings.
struct TreeShape {
  std::size_t leaf_entries = 256;    // the most in a leaf; 2 or more
  std::size_t fanout = 16;           // the most children of a node; 3 or more
  std::size_t buffer_entries = 256;  // entries that a node buffers before it is consolidated
  std::size_t named_symbols = 16;    // the most in a summary; the others overflow
  std::size_t summary_bytes = std::size_t{256} << 10;  // a larger summary is not stored
};

// Sizes that tests shrink so that a few orders reach every path.
struct Tuning {
  std::size_t page_bytes = 4088;              // at most this, or pages are not cached
  std::optional<std::size_t> memtable_bytes;  // by default a share of the memory
  TreeShape tree;
  bool flush_on_close = true;  // if false, the next opening replays the log as after a crash
  std::chrono::milliseconds backup_timeout = std::chrono::minutes(10);
  std::uint64_t first_sequence = 0;  // a new store's ids start above this
};

struct Options {
  std::filesystem::path folder;
  bool create_if_missing = true;
  std::size_t memory_bytes = std::size_t{256} << 20;  // for caches and write buffers
  // Once a batch has read this many bytes of stored orders, its later commands are refused.
  std::size_t max_batch_bytes = std::size_t{64} << 20;
  Lifecycle lifecycle;
  Clock clock = system_time;
  Tuning tuning;
  rocksdb::Env* env = nullptr;  // replaces the file system; must outlive the store
  // On a replica: the log to trim behind backups, and to remove erased details from. It must
  // outlive the store.
  replication::SharedLog* shared_log = nullptr;
};

}  // namespace orderbase::embedded
