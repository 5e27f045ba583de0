#pragma once

#include <stop_token>

#include "base/time.h"
#include "counters/embedded/state.h"

// Background work on the families that are derived from the journal. All its writes are local.
namespace orderbase::counters::embedded {

// Adds a frozen memtable to RocksDB, durably and atomically. Cells below the floors are left out.
void write_checkpoint(const Families& families, const Memtable& memtable, const Floors& floors);

// Removes what nothing reads any more: cells below the floors, expired refs, and the data of
// deleted counters and boards. A checkpoint must cover the floors. It takes no lock, and can stop
// at any point.
void remove_garbage(const Families& families, const Floors& floors, Timestamp now,
                    const std::stop_token& stop);

}  // namespace orderbase::counters::embedded
