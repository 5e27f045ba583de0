#pragma once

#include <atomic>
#include <string>
#include <string_view>
#include <utility>

#include "api/query.h"
#include "api/replies.h"
#include "api/server.h"
#include "api/worker_pool.h"
#include "base/result.h"
#include "base/text.h"
#include "http/exchange.h"
#include "store/store.h"

namespace orderbase::api {

// What the routes of one server work with.
struct Services {
  Services(Store& given_store, Options given_options)
      : store(given_store), options(std::move(given_options)) {}

  Store& store;
  const Options options;
  WorkerPool parsers{2, 256};
  WorkerPool maintenance{2, 4};    // the second thread lets the store refuse a second run at once
  WorkerPool bookkeepers{2, 256};  // for Meta, whose changes wait for the disk
  std::atomic<bool> stopping = false;
};

// One request that has matched a route, for the length of its handler's call.
struct Call {
  Services& services;
  const http::Exchange& exchange;
  std::string_view argument;  // the path's {id}, {party} or {job}
  Query query;
  std::string& body;

  // A path matches {id} only if it has one.
  OrderId order_id() const { return parse_unsigned(argument).value_or(0); }

  Result<> reply(http::Response response) const {
    exchange.respond(std::move(response));
    return {};
  }

  // Answers with what `job` makes of the store's Meta, on another thread.
  template <typename Job>
  Result<> keep_books(Job job) const {
    return services.bookkeepers.submit(
        exchange, [&store = services.store, to = exchange, job = std::move(job)]() -> Result<> {
          post_reply(to, TRY(job(store)));
          return {};
        });
  }
};

// A handler runs on an I/O thread. It answers, at once or later, or returns the error to answer
// with.
using Handler = Result<> (*)(const Call&);

// order_reads.cpp
Result<> get_order(const Call& call);
Result<> list_orders(const Call& call);
Result<> count_orders(const Call& call);

// order_writes.cpp
Result<> create_order(const Call& call);
Result<> create_orders(const Call& call);
Result<> patch_order(const Call& call);
Result<> refund_order(const Call& call);

// accounts.cpp
Result<> list_balances(const Call& call);
Result<> list_entries(const Call& call);

// changes.cpp
Result<> list_changes(const Call& call);

// imports.cpp
Result<> list_imports(const Call& call);
Result<> get_import(const Call& call);
Result<> patch_import(const Call& call);
Result<> pause_import(const Call& call);
Result<> resume_import(const Call& call);
Result<> cancel_import(const Call& call);

// meta.cpp
Result<> read_meta(const Call& call);
Result<> change_meta(const Call& call);
Result<> list_statuses(const Call& call);

// operations.cpp
Result<> report_health(const Call& call);
Result<> report_readiness(const Call& call);
Result<> verify_store(const Call& call);
Result<> rebuild_store(const Call& call);

}  // namespace orderbase::api
