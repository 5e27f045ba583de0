#pragma once

#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "api/context/server_context.h"
#include "api/request/query.h"
#include "api/request/replies.h"
#include "base/result.h"
#include "base/text.h"
#include "http/exchange.h"
#include "store/store.h"

namespace orderbase::api {

// A handler's argument: a request that has matched a route. It is valid only until the handler
// returns.
struct Call {
  ServerContext& context;
  const http::Exchange& exchange;
  http::Request& request;
  // The path segments that matched the braces in the route's pattern.
  std::string_view argument;
  std::string_view second_argument;
  Query query;

  Result<> reply(http::Response response) const {
    exchange.respond(std::move(response));
    return {};
  }

  Role role() const { return static_cast<Role>(exchange.info().role); }

  // Returns a token that stops long work when the client leaves or the server stops.
  std::stop_token stop_on_interrupt() const {
    const std::stop_source stop;
    exchange.on_interrupt([stop](const http::Exchange& /*exchange*/) { stop.request_stop(); });
    return stop.get_token();
  }
};

// The argument of a handler that needs the store.
struct StoreCall : Call {
  StoreContext& context;  // the same object as Call::context, with its full type
  std::string& body;

  // The parse cannot fail, because the router matches {id} only with a number.
  OrderId order_id() const { return parse_unsigned(argument).value_or(0); }

  // Calls `parse` with the body, and `write` with the caller's role and the result. A large body is
  // parsed on a worker, because that takes milliseconds and would block other connections.
  template <typename Parse, typename Write>
  Result<> parse_then(Parse parse, Write write) const {
    constexpr std::size_t kMaxInlineBodyBytes = std::size_t{1} << 20;
    if (body.size() <= kMaxInlineBodyBytes)
      return write(context, exchange, role(), TRY(parse(body)));
    return context.parse_pool.submit(exchange,
                                     [&shared = context, to = exchange, text = std::move(body),
                                      caller = role(), parse, write]() mutable -> Result<> {
                                       auto parsed = TRY(parse(std::exchange(text, {})));
                                       return write(shared, to, caller, std::move(parsed));
                                     });
  }

  // Replies with the result of `job`, which reads the store at `slot`. On the embedded store it
  // runs on this I/O thread, and on a sharded store in the pool of the slot's database. If a
  // similar read recently had a large reply, it runs in the pool for large reads.
  template <typename Job>
  Result<> read_store(Slot slot, Job job) const {
    const http::RequestInfo& info = exchange.info();
    const std::uint64_t kind = hash_of(query.text("limit").value_or(""),
                                       hash_of(argument, info.route.value() * kSlots + slot));
    auto read = [&shared = context, kind, job = std::move(job)] {
      Result<http::Response> response = job(shared);
      if (response) shared.large_replies.note(kind, response->body.size());
      return response;
    };
    const bool is_large = context.large_replies.is_expected(kind, info.began);
    const std::optional<std::size_t> database = context.store.database_of(slot);
    if (!database && !is_large) return reply(TRY(read()));
    WorkerPool& pool =
        (is_large ? context.large_read_pools : context.read_pools).at(database.value_or(0));
    return pool.submit(exchange, [to = exchange, read = std::move(read)]() -> Result<> {
      post_reply(to, TRY(read()));
      return {};
    });
  }

  // Runs `job` with the store in `pool`, and replies with its result.
  template <typename Job>
  Result<> reply_from(WorkerPool& pool, Job job) const {
    return pool.submit(exchange,
                       [&store = context.store, to = exchange, job = std::move(job)]() -> Result<> {
                         post_reply(to, TRY(job(store)));
                         return {};
                       });
  }

  template <typename Job>
  Result<> use_meta(Job job) const {
    return reply_from(context.meta_pool, std::move(job));
  }
};

}  // namespace orderbase::api
