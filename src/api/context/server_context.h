#pragma once

#include <atomic>
#include <cstdint>
#include <utility>
#include <vector>

#include "api/access/authenticator.h"
#include "api/context/leader_link.h"
#include "api/context/options.h"
#include "api/context/worker_pool.h"
#include "api/observability/request_log.h"
#include "api/observability/request_stats.h"
#include "api/request/route.h"
#include "backoffice/backoffice.h"
#include "base/threads.h"
#include "client/client.h"
#include "http/server.h"
#include "store/store.h"

namespace orderbase::counters {
class Counters;
}

// This folder owns the state that a server's handlers share: its options, its store and its worker
// pools. The I/O threads and the pools' threads use it. Nothing here is durable: a crash loses only
// requests that have not been answered.
namespace orderbase::api {

// The state that every server has, with or without a store.
struct ServerContext {
  ServerContext(const std::vector<Route>& table, backoffice::BackOffice* given_office,
                Options given_options)
      : routes(table), office(given_office), options(std::move(given_options)) {}
  virtual ~ServerContext() = default;

  virtual Store* own_store() const { return nullptr; }

  const std::vector<Route>& routes;
  backoffice::BackOffice* const office;  // null with --no-backoffice
  const Options options;
  const Timestamp started_at = system_time();
  Authenticator authenticator{
      options.security.tokens,
      options.cluster != nullptr ? options.cluster->peer_credentials().token : ""};
  RequestStats stats{routes.size()};
  RequestLog log{routes, options.slow_request};
  std::atomic<const http::Server*> http_server = nullptr;  // null until the server listens
  // Runs the back office's searches, reports and exports.
  WorkerPool report_pool{backoffice::kQueriesAtOnce, 256};
  WorkerPool metrics_pool{2, 16};  // separate, so that metrics work under overload
  std::atomic<std::uint64_t> forwarded_requests = 0;  // by a follower
  std::atomic<bool> reload_has_failed = false;
  std::atomic<bool> stopping = false;
};

// The state of a server that has a store.
struct StoreContext : ServerContext {
  StoreContext(const std::vector<Route>& table, Store& given_store,
               counters::Counters* given_counters, backoffice::BackOffice* given_office,
               Options given_options)
      : ServerContext(table, given_office, std::move(given_options)),
        store(given_store),
        counters(given_counters) {}

  Store* own_store() const override { return &store; }

  void stop_workers() {
    for (WorkerPool* pool :
         {&parse_pool, &meta_pool, &counter_pool, &maintenance_pool, &backup_pool, &account_pool,
          &policy_pool, &erasure_pool, &report_pool, &metrics_pool})
      pool->stop();
    read_pools.stop();
    feed_pools.stop();
    large_read_pools.stop();
    leader_link.close();
    forward_pools.stop();
  }

  WorkerPool& feed_pool() { return (store.database_of(0) ? feed_pools : large_read_pools).at(0); }

  Store& store;
  counters::Counters* const counters;        // null on a sharded store without Redis
  std::atomic<std::size_t> csv_streams = 0;  // before the pools, whose jobs lower it as they end
  WorkerPool parse_pool{2, 256};
  // The second thread lets the store refuse a concurrent verify or rebuild at once.
  WorkerPool maintenance_pool{2, 4};
  WorkerPool backup_pool{2, 16};
  WorkerPool meta_pool{2, 256};  // Meta's changes wait for the disk
  WorkerPool counter_pool{8, 1024};
  WorkerPool account_pool{2, 256};  // a page of one symbol's accounts may pass over all the others
  WorkerPool policy_pool{1, 256};   // a change of the policy waits for every server
  WorkerPool erasure_pool{2, 256};  // for all of a party's orders
  // These two serve a sharded store. The first has a pool for each database. The second has one
  // pool, for reads that span all databases.
  PoolGroup<WorkerPool> read_pools{8, 4096};
  PoolGroup<WorkerPool> feed_pools{4, 4096};
  // Reads with large replies run here, in a pool for each database, so that they do not delay small
  // ones. The embedded store's feed is read here too, and the queue must hold a long poll from
  // every connection, since all may wake at once.
  PoolGroup<WorkerPool> large_read_pools{store.database_of(0) ? 4 : io_threads(),
                                         options.max_connections};
  LargeReplyTracker large_replies;
  // A follower's forwarded write holds a thread until the leader has committed it. These pools
  // start with the first one, and a queue holds a write from every connection during an election.
  LeaderLink leader_link;
  PoolGroup<WorkerPool> forward_pools{64, options.max_connections};
};

// The state of a standalone back office, which forwards the store's routes to `upstream`.
struct ForwardingContext : ServerContext {
  ForwardingContext(const std::vector<Route>& table, const client::Client& given_upstream,
                    backoffice::BackOffice& given_office, Options given_options)
      : ServerContext(table, &given_office, std::move(given_options)), upstream(given_upstream) {}

  void stop_workers() {
    for (WorkerPool* pool : {&forward_pool, &poll_pool, &csv_pool, &report_pool, &metrics_pool})
      pool->stop();
  }

  const client::Client& upstream;
  WorkerPool forward_pool{16, 256};
  WorkerPool poll_pool{8, 8};  // a forwarded long poll holds its thread
  WorkerPool csv_pool{4, 64};  // so does a forwarded CSV file
};

}  // namespace orderbase::api
