#pragma once

#include <cstddef>
#include <memory>

#include "base/result.h"
#include "counters/engine.h"

namespace orderbase::kv {
class Database;
}

namespace orderbase::counters::embedded {

struct Options {
  std::size_t memory_bytes = std::size_t{32} << 20;  // beside the database's own
  std::size_t leaf_bytes = 1536;    // of a board's tree. It may differ from one opening to the next
  bool checkpoint_on_close = true;  // without it, the next opening replays as after a crash
};

// Counters and boards beside the orders of a data folder. A write that is acknowledged survives a
// power cut, and no reader sees one before it would. Destroying it finishes the writes that it has.
Result<std::unique_ptr<Engine>> open_engine(std::shared_ptr<kv::Database> database,
                                            const Options& options);

}  // namespace orderbase::counters::embedded
