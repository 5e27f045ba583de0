#pragma once

#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "api/query.h"
#include "api/replies.h"
#include "api/services.h"
#include "base/result.h"
#include "base/text.h"
#include "http/exchange.h"
#include "store/store.h"

namespace orderbase::api {

// One request that has matched a route, for the length of its handler's call.
struct DeskCall {
  Desk& desk;
  const http::Exchange& exchange;
  http::Request& request;
  // What the path has for the route's braces.
  std::string_view argument;
  std::string_view second_argument;
  Query query;

  Result<> reply(http::Response response) const {
    exchange.respond(std::move(response));
    return {};
  }

  Role role() const { return static_cast<Role>(exchange.visit().rank); }

  // For long work: it is asked to stop when the client leaves or the server stops.
  std::stop_token stop_on_interrupt() const {
    const std::stop_source stop;
    exchange.on_interrupt([stop](const http::Exchange& /*exchange*/) { stop.request_stop(); });
    return stop.get_token();
  }
};

// The same, on a server that has the store.
struct Call : DeskCall {
  Services& services;
  std::string& body;

  // A path matches {id} only if it has one.
  OrderId order_id() const { return parse_unsigned(argument).value_or(0); }

  // Calls `parse` with the body, and `write` with what that gives. A large body takes milliseconds,
  // which other connections should not wait for, so it goes to a worker.
  template <typename Parse, typename Write>
  Result<> parse_then(Parse parse, Write write) const {
    constexpr std::size_t kMaxInlineBodyBytes = std::size_t{1} << 20;
    if (body.size() <= kMaxInlineBodyBytes) return write(services, exchange, TRY(parse(body)));
    return services.parsers.submit(exchange,
                                   [&all = services, to = exchange, text = std::move(body), parse,
                                    write]() mutable -> Result<> {
                                     auto parsed = TRY(parse(std::exchange(text, {})));
                                     return write(all, to, std::move(parsed));
                                   });
  }

  // Answers with what `job` reads at that slot: at once, or on a thread for its database. Reads
  // like one that lately had a large reply have threads of their own.
  template <typename Job>
  Result<> read_store(Slot slot, Job job) const {
    const http::Visit& visit = exchange.visit();
    const std::uint64_t kind = hash_of(query.text("limit").value_or(""),
                                       hash_of(argument, visit.route.value() * kSlots + slot));
    auto read = [&all = services, kind, job = std::move(job)] {
      Result<http::Response> response = job(all);
      if (response) all.large_replies.note(kind, response->body.size());
      return response;
    };
    const bool is_large = services.large_replies.is_expected(kind, visit.began);
    const std::optional<std::size_t> database = services.store.database_of(slot);
    if (!database && !is_large) return reply(TRY(read()));
    WorkerPool& pool =
        (is_large ? services.large_readers : services.readers).at(database.value_or(0));
    return pool.submit(exchange, [to = exchange, read = std::move(read)]() -> Result<> {
      post_reply(to, TRY(read()));
      return {};
    });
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
using DeskHandler = Result<> (*)(const DeskCall&);

}  // namespace orderbase::api
