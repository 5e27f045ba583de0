#pragma once

#include <stop_token>

#include "kv/database.h"
#include "store/embedded/writer_thread.h"
#include "store/queries.h"

namespace orderbase::embedded {

// Derives a second index from the log, on disk, and compares the two as of the same position.
VerifyReport verify_store(kv::Database& db, WriterThread& writer, const std::stop_token& stop);
// Checks the ref, the pointer and the entries of each order that has changed since the last check
// of either kind that found no difference, and the summaries above those entries.
VerifyReport verify_changes(kv::Database& db, WriterThread& writer, const std::stop_token& stop);

}  // namespace orderbase::embedded
