#pragma once

#include <chrono>
#include <thread>

#include "store/embedded/checkpoints.h"
#include "store/embedded/log.h"

namespace orderbase::embedded {

// The thread that removes erased details from the disk. It calls finish_erasures(). RocksDB keeps
// what those pages held until it happens to compact them, so the thread then makes it do so, and
// rests after each such round.
class Shredder {
 public:
  Shredder(LogStorage& storage, Checkpoints& checkpoints);

 private:
  void run(const std::stop_token& stop);
  // Returns whether there was anything to do.
  bool shred(const std::stop_token& stop);

  LogStorage& storage_;
  Checkpoints& checkpoints_;
  std::jthread thread_;
};

}  // namespace orderbase::embedded
