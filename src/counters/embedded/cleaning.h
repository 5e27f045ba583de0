#pragma once

#include <stop_token>

#include "base/time.h"
#include "counters/embedded/state.h"

namespace orderbase::counters::embedded {

// Removes from RocksDB what nothing reads any more: cells below floors that a checkpoint has, old
// refs, and what deleted counters and boards held. It takes no lock, and can stop at any point.
void remove_garbage(const Families& families, const Floors& floors, Timestamp now,
                    const std::stop_token& stop);

}  // namespace orderbase::counters::embedded
