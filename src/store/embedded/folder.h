#pragma once

#include <cstddef>
#include <memory>

#include "base/result.h"
#include "kv/database.h"
#include "store/embedded/index.h"
#include "store/embedded/log.h"
#include "store/embedded/open.h"

namespace orderbase::embedded {

// A data folder that is open, with its share of memory given to each part.
struct Folder {
  static Result<Folder> open(const Options& options, std::shared_ptr<kv::Database> db);

  LogWriter log_writer() const;
  // The index in use, as it was last flushed. Throws if it covers more than `log` holds.
  std::unique_ptr<Index> open_index(const LogView& log) const;

  std::shared_ptr<kv::Database> db;
  std::unique_ptr<LogStorage> log_storage;
  Tuning tuning;
  IndexSettings index_settings;
  std::size_t ref_filter_bytes = 0;
};

}  // namespace orderbase::embedded
