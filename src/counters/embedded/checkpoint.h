#pragma once

#include "counters/embedded/layer.h"
#include "counters/embedded/state.h"

namespace orderbase::counters::embedded {

// Adds a frozen layer to RocksDB, durably and all or nothing. Cells below the floors are left out.
void write_checkpoint(const Families& families, const Layer& layer, const Floors& floors);

}  // namespace orderbase::counters::embedded
