#pragma once

#include <stop_token>
#include <string_view>

#include "base/result.h"
#include "kv/database.h"
#include "store/embedded/options.h"
#include "store/embedded/write/writer_thread.h"
#include "store/queries.h"

// This folder owns the long work beside live writes: verify, rebuild and purge compaction.
//
// Verify and rebuild run on the caller's thread, one at a time. They pause the writer thread only
// for short tasks, such as applying the last few records and switching to the new index. A crash
// loses their progress, and leaves either the old index or the new one, never a mixture.
namespace orderbase::embedded {

// Derives a second index from the log, on disk, and compares the two at the same position.
VerifyReport verify_store(kv::Database& db, WriterThread& writer, const std::stop_token& stop);
// Checks the orders that have changed since the last clean verify of either kind: their refs,
// pointers and entries, and the summaries above those entries.
VerifyReport verify_changes(kv::Database& db, WriterThread& writer, const std::stop_token& stop);

// These derive the whole index, or one party's tree, from the log again and switch to it.
RebuildReport rebuild_all(kv::Database& db, WriterThread& writer, const std::stop_token& stop);
RebuildReport rebuild_party(WriterThread& writer, std::string_view party,
                            const std::stop_token& stop);

// Implements rebuild_store() of open.h.
Result<RebuildReport> rebuild_offline(const Options& options, bool drop_damaged_writes);

}  // namespace orderbase::embedded
