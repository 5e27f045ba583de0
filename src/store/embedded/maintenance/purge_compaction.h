#pragma once

#include <chrono>
#include <thread>

#include "base/time.h"
#include "store/embedded/backup/checkpoints.h"
#include "store/embedded/folder/receipts.h"
#include "store/embedded/log/log.h"
#include "store/embedded/options.h"
#include "store/embedded/replica/log_scrub.h"

namespace orderbase::embedded {

// The thread that removes erased details from the disk, in two steps:
//
// 1. It rewrites the pages that hold an erased order's earlier records, here and in a shared log.
// 2. It compacts those pages, because RocksDB keeps overwritten values until a compaction.
//
// Each step has markers in the state family, so a restart resumes it. The thread also removes
// expired receipts.
class PurgeCompactor {
 public:
  PurgeCompactor(LogStorage& storage, Checkpoints& checkpoints, RecentErasures& recent,
                 const Options& options);

 private:
  void run(const std::stop_token& stop);
  // Does the second step. Returns whether it finished a round.
  bool purge(const std::stop_token& stop);

  LogStorage& storage_;
  Checkpoints& checkpoints_;
  RecentErasures& recent_;
  ReceiptTable receipts_;
  Clock clock_;
  replication::SharedLog* shared_log_;
  std::jthread thread_;
};

}  // namespace orderbase::embedded
