#pragma once

#include <chrono>
#include <thread>

#include "store/embedded/checkpoints.h"
#include "store/embedded/log.h"

namespace orderbase::embedded {

// RocksDB keeps what a page held before it was written again, until it happens to compact it. This
// thread makes it do so for the pages that Erasures noted, and rests after each round.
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
