#pragma once

#include <stop_token>
#include <string_view>

#include "kv/database.h"
#include "store/embedded/writer_thread.h"
#include "store/queries.h"

// Both read the log beside the writer, and hold it up only to apply the last few records and
// switch. A crash before they return leaves the old data or the new, never a mixture.
namespace orderbase::embedded {

RebuildReport rebuild_all(kv::Database& db, WriterThread& writer, const std::stop_token& stop);
RebuildReport rebuild_party(WriterThread& writer, std::string_view party,
                            const std::stop_token& stop);

}  // namespace orderbase::embedded
