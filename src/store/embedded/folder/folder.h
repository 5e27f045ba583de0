#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "base/result.h"
#include "kv/database.h"
#include "store/embedded/index/index.h"
#include "store/embedded/log/log.h"
#include "store/embedded/options.h"

// This folder opens a data folder: it checks the format, divides the memory, and builds the log and
// the index. It also owns the primary data beside the log: the identity, the policy and the
// receipts of batches. Opening runs on the thread that opens or recovers the store. What it writes
// is durable before it returns.
namespace orderbase::embedded {

inline constexpr std::string_view kLatestOrdersAreGone =
    "its latest orders are gone, as when a .log file in its rocksdb folder is cut or removed. Put "
    "that back, or accept the loss with `orderbase rebuild --data FOLDER --drop-damaged-writes`";

kv::Options kv_options(const Options& options);

// An open data folder, with each part's share of the memory.
struct Folder {
  static Result<Folder> open(const Options& options);
  static Result<Folder> open(const Options& options, std::shared_ptr<kv::Database> db);

  LogWriter log_writer() const;
  // Opens the live index as it was last flushed. Throws if it covers more than `log` holds.
  std::unique_ptr<Index> open_index(const LogView& log) const;

  std::shared_ptr<kv::Database> db;
  std::unique_ptr<LogStorage> log_storage;
  Tuning tuning;
  IndexSettings index_settings;
  std::size_t ref_filter_bytes = 0;
};

}  // namespace orderbase::embedded
