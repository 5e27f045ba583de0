#pragma once

#include <cstddef>
#include <memory>

#include "base/result.h"
#include "counters/engine.h"

namespace orderbase::kv {
class Database;
}

// This folder keeps counters and boards in the data folder's RocksDB. One writer thread commits
// each request to a journal, and then applies it to a memtable. A checkpoint writes a full memtable
// to RocksDB in the background. Any thread reads, under a shared lock.
//
// A crash loses the memtables, and the next opening replays the journal. So an acknowledged write
// survives a power cut, and no reader sees a write before it would.
namespace orderbase::counters::embedded {

struct Options {
  std::size_t memory_bytes = std::size_t{32} << 20;  // in addition to the database's
  std::size_t leaf_bytes = 1536;    // of a board's tree; may change between openings
  bool checkpoint_on_close = true;  // if false, the next opening replays as after a crash
};

// Destroying the engine finishes the writes that are queued.
Result<std::unique_ptr<Engine>> open_engine(std::shared_ptr<kv::Database> database,
                                            const Options& options);

}  // namespace orderbase::counters::embedded
