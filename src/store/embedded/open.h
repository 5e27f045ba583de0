#pragma once

#include <memory>

#include "base/result.h"
#include "store/embedded/options.h"
#include "store/store.h"

namespace orderbase::kv {
class Database;
}

// The embedded store keeps every version of every order in one log in RocksDB, and derives its
// index from that log. This is its public header. The sub-folders, from the lowest, are:
//
//   log, table, tree, index   the stored structures
//   folder                    opens them together, with the receipts of batches
//   replica                   makes the folder a copy of a shared log's store
//   read, write               queries, and the threads that commit
//   backup, maintenance       work that runs beside reads and writes
namespace orderbase::embedded {

// Opens the folder's database, which the store can share with the counters. Only one process can
// hold it at a time.
Result<std::shared_ptr<kv::Database>> open_database(const Options& options);

// Opens the database too, if none is given. The store's reads are fast enough for an I/O thread.
Result<std::unique_ptr<Store>> open_store(const Options& options,
                                          std::shared_ptr<kv::Database> database = nullptr);

// Whether rules or closed books were ever stored in the folder. Unlike open_store(), this leaves an
// older format as it is.
Result<bool> has_policy(const Options& options);

// Rebuilds the index of a closed folder from its log. This also repairs a store whose index is too
// damaged to open. If the log is incomplete, it fails and keeps the old index. With
// `drop_damaged_writes`, it discards a damaged or missing part of the write-ahead log and
// everything after it, even acknowledged writes.
Result<RebuildReport> rebuild_store(const Options& options, bool drop_damaged_writes);

}  // namespace orderbase::embedded
