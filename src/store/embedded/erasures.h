#pragma once

#include <stop_token>

#include "store/embedded/log.h"

namespace orderbase::embedded {

// An erasure commits one record and a note. This writes the order's earlier records again without
// their details, in small commits, and then removes the note; until then the feed leaves the
// details out. The page cache is left as it is, since only a read from before the erasure asks it
// for such a record. For one thread, beside the writer's. A record that cannot be read keeps only
// its own note, and its failure is thrown at the end.
void finish_erasures(LogStorage& storage, const std::stop_token& stop);

}  // namespace orderbase::embedded
