#pragma once

#include <atomic>
#include <utility>

#include "api/access.h"
#include "api/large_replies.h"
#include "api/request_log.h"
#include "api/server.h"
#include "api/traffic.h"
#include "api/worker_pool.h"
#include "backoffice/backoffice.h"
#include "base/lanes.h"
#include "http/server.h"
#include "store/store.h"

// What the routes of one server work with.
namespace orderbase::api {

unsigned io_threads();

// The part that needs no store.
struct Desk {
  Desk(backoffice::BackOffice* given_office, Options given_options);
  virtual ~Desk() = default;

  virtual Store* own_store() const { return nullptr; }

  backoffice::BackOffice* const office;  // null with --no-backoffice
  const Options options;
  const Timestamp started_at = system_time();
  Gate gate{options.guard.tokens};
  Traffic traffic;
  RequestLog log{options.slow_request};
  std::atomic<const http::Server*> transport = nullptr;  // once it listens
  WorkerPool analysts{backoffice::kQueriesAtOnce, 256};
  WorkerPool observers{2, 16};  // for metrics, which matter most when all the others are busy
  std::atomic<bool> reload_has_failed = false;
  std::atomic<bool> stopping = false;
};

struct Services : Desk {
  Services(Store& given_store, counters::Counters* given_counters,
           backoffice::BackOffice* given_office, Options given_options)
      : Desk(given_office, std::move(given_options)),
        store(given_store),
        counters(given_counters) {}

  Store* own_store() const override { return &store; }

  void stop_workers() {
    for (WorkerPool* pool : {&parsers, &bookkeepers, &counter_readers, &maintenance, &archivists,
                             &analysts, &observers})
      pool->stop();
    readers.stop();
    feed_readers.stop();
    large_readers.stop();
  }

  WorkerPool& feed_pool() { return (store.database_of(0) ? feed_readers : large_readers).at(0); }

  Store& store;
  counters::Counters* const counters;  // null on a sharded store without Redis
  WorkerPool parsers{2, 256};
  WorkerPool maintenance{2, 4};    // the second thread lets the store refuse a second run at once
  WorkerPool archivists{2, 16};    // for backups
  WorkerPool bookkeepers{2, 256};  // for Meta, whose changes wait for the disk
  WorkerPool counter_readers{8, 1024};
  // For a sharded store: these have a pool for each database, and those read them all.
  Lanes<WorkerPool> readers{8, 4096};
  Lanes<WorkerPool> feed_readers{4, 4096};
  // For replies that would hold up small ones, with a pool for each database. On the embedded store
  // they read the feed too, where a long poll on every connection may wake at once.
  Lanes<WorkerPool> large_readers{store.database_of(0) ? 4 : io_threads(), options.max_connections};
  LargeReplies large_replies;
};

// A back office in a process of its own.
struct LoneDesk : Desk {
  LoneDesk(const client::Client& given_upstream, backoffice::BackOffice& given_office,
           Options given_options)
      : Desk(&given_office, std::move(given_options)), upstream(given_upstream) {}

  void stop_workers() {
    for (WorkerPool* pool : {&couriers, &pollers, &analysts, &observers}) pool->stop();
  }

  const client::Client& upstream;
  WorkerPool couriers{16, 256};
  WorkerPool pollers{8, 8};  // a long poll that is passed on holds its thread
};

}  // namespace orderbase::api
