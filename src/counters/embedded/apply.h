#pragma once

#include <cstddef>

#include "base/result.h"
#include "counters/embedded/journal.h"
#include "counters/embedded/state.h"

namespace orderbase::counters::embedded {

// Takes the state past the journal's next entry, which it may refuse. The caller holds the lock.
Result<Outcome> apply_entry(State& state, const Entry& entry, std::size_t leaf_bytes);

}  // namespace orderbase::counters::embedded
