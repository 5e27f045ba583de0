#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "base/result.h"
#include "kv/database.h"
#include "replication/copy.h"
#include "store/embedded/options.h"

// This folder makes a data folder a copy of a shared log's store. Entries are written without a
// sync, so a crash may lose the last ones. The log still has those.
namespace orderbase::embedded {

// Makes the database a copy of a log that has no entry yet, from the store that it holds. If it
// holds none, it gets an empty one, which is the same for the same `seed`.
Result<> start_copy(const Options& options, const std::shared_ptr<kv::Database>& db,
                    std::uint64_t log_id, std::optional<std::uint64_t> seed);

// Whether the database has never held a store.
Result<bool> holds_no_store(kv::Database& db);

// The database must have a ReplicaState. The store and the counters may be open on it or not, and
// are brought up to date if they are.
Result<std::unique_ptr<replication::Copy>> open_copy(const Options& options,
                                                     std::shared_ptr<kv::Database> db);

}  // namespace orderbase::embedded
