#pragma once

#include <atomic>
#include <utility>

#include "api/access.h"
#include "api/server.h"
#include "api/worker_pool.h"
#include "backoffice/backoffice.h"
#include "base/lanes.h"
#include "store/store.h"

// What the routes of one server work with.
namespace orderbase::api {

// The part that needs no store.
struct Desk {
  Desk(backoffice::BackOffice* given_office, Options given_options)
      : office(given_office), options(std::move(given_options)) {}

  backoffice::BackOffice* const office;  // null with --no-backoffice
  const Options options;
  Gate gate{options.tokens};
  WorkerPool analysts{backoffice::kQueriesAtOnce, 256};
  std::atomic<bool> stopping = false;
};

struct Services : Desk {
  Services(Store& given_store, counters::Counters* given_counters,
           backoffice::BackOffice* given_office, Options given_options)
      : Desk(given_office, std::move(given_options)),
        store(given_store),
        counters(given_counters) {}

  void stop_workers() {
    for (WorkerPool* pool : {&parsers, &bookkeepers, &counter_readers, &maintenance, &archivists, &analysts})
      pool->stop();
    readers.stop();
    feed_readers.stop();
  }

  Store& store;
  counters::Counters* const counters;  // null on a sharded store without Redis
  const Timestamp started_at = system_time();
  WorkerPool parsers{2, 256};
  WorkerPool maintenance{2, 4};    // the second thread lets the store refuse a second run at once
  WorkerPool archivists{2, 16};    // for backups
  WorkerPool bookkeepers{2, 256};  // for Meta, whose changes wait for the disk
  WorkerPool counter_readers{8, 1024};
  // For a sharded store: these have a pool for each database, and those read them all.
  Lanes<WorkerPool> readers{8, 4096};
  Lanes<WorkerPool> feed_readers{4, 4096};
};

// A back office in a process of its own.
struct LoneDesk : Desk {
  LoneDesk(const client::Client& given_upstream, backoffice::BackOffice& given_office,
           Options given_options)
      : Desk(&given_office, std::move(given_options)), upstream(given_upstream) {}

  void stop_workers() {
    for (WorkerPool* pool : {&couriers, &pollers, &analysts}) pool->stop();
  }

  const client::Client& upstream;
  WorkerPool couriers{16, 256};
  WorkerPool pollers{8, 8};  // a long poll that is passed on holds its thread
};

}  // namespace orderbase::api
