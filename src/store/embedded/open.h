#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>

#include "base/result.h"
#include "base/time.h"
#include "orders/lifecycle.h"
#include "store/store.h"

namespace rocksdb {
class Env;
}

namespace orderbase::kv {
class Database;
}

namespace orderbase::embedded {

// The shape of a party's tree. It may differ from one opening to the next.
struct TreeShape {
  std::size_t leaf_entries = 256;    // the most in a leaf; 2 or more
  std::size_t fanout = 16;           // the most children of a node; 3 or more
  std::size_t buffer_entries = 256;  // changes that a node collects before it is folded
  std::size_t named_symbols = 16;    // the most in a summary; the others are in its annex
  std::size_t summary_bytes = std::size_t{256} << 10;  // a more varied subtree has no summary
};

// Sizes that tests shrink so that a few orders reach every path.
struct Tuning {
  std::size_t page_bytes = 4088;          // the most that the cache takes
  std::optional<std::size_t> tail_bytes;  // by default a share of the memory
  TreeShape tree;
  bool flush_on_close = true;  // without it, the next opening replays the log as after a crash
  std::chrono::milliseconds backup_patience = std::chrono::minutes(10);
  std::uint64_t first_sequence = 0;  // a new store's ids start past it
};

struct Options {
  std::filesystem::path folder;
  bool create_if_missing = true;
  std::size_t memory_bytes = std::size_t{256} << 20;  // for caches and write buffers
  // A batch is refused from the point where the stored orders that it is about pass this size.
  std::size_t max_batch_bytes = std::size_t{64} << 20;
  Lifecycle lifecycle;
  Clock clock = system_time;
  Tuning tuning;
  rocksdb::Env* env = nullptr;  // replaces the file system; must outlive the store
};

// Opens the folder, which one process can hold at a time, for a store and whatever shares it.
Result<std::shared_ptr<kv::Database>> open_database(const Options& options);

// Its reads are quick enough for an I/O thread. Without a database, it opens one.
Result<std::unique_ptr<Store>> open_store(const Options& options,
                                          std::shared_ptr<kv::Database> database = nullptr);

// Derives everything from the log again, in a folder that is not open. It needs none of the old
// derived data, so it also mends a store that is too damaged to open, and it keeps that data if the
// log is not whole. With `drop_damaged_writes` it gives up what a damaged or missing write-ahead
// log has lost and all after it, acknowledged or not.
Result<RebuildReport> rebuild_store(const Options& options, bool drop_damaged_writes);

}  // namespace orderbase::embedded
