#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "http/address.h"
#include "http/exchange.h"
#include "http/message.h"
#include "http/tls.h"

namespace orderbase::http {

struct ServerOptions {
  Address address;         // port 0 picks a free one
  TlsContext::Shared tls;  // null for plain HTTP
  unsigned threads = 1;
  // An eighth more are told that the server is overloaded, and further ones wait to be accepted.
  std::size_t max_connections = 10'000;

  std::size_t max_body_bytes = std::size_t{64} << 20;
  std::string body_limit_advice;  // ends the refusal of a larger body
  // For request bodies, from their first byte until they are answered. An eighth is kept for
  // small ones, and the rest always has room for one.
  std::size_t body_budget_bytes = std::size_t{128} << 20;
  // For large responses that clients have yet to take. Past it, a GET of another is refused.
  std::size_t response_budget_bytes = std::size_t{128} << 20;

  std::chrono::milliseconds budget_wait = std::chrono::seconds(5);
  std::chrono::milliseconds idle_timeout = std::chrono::seconds(120);
  // A client has this long for a head, and for each 256 KiB of a body in either direction.
  std::chrono::milliseconds slow_timeout = std::chrono::seconds(30);
  // The same, while it holds part of a budget that others are short of.
  std::chrono::milliseconds crowded_timeout = std::chrono::seconds(1);
  std::chrono::milliseconds stop_timeout = std::chrono::seconds(5);
};

// All are called on the server's threads, several at once, and should not block.
struct Handlers {
  // The request is valid during the call, and its body may be moved away. HEAD is answered as GET
  // would be; the server leaves the body out. A connection's next request waits for the answer.
  std::function<void(const Exchange&, Request&)> request;
  // Words the server's own refusals: a malformed or oversized request, a full budget, or a
  // handler that threw.
  std::function<Response(const Error&)> refusal;
  // Optional. Sees each head before any of its body is kept, and may return a refusal.
  std::function<std::optional<Response>(const Request&, Visit&)> screen;
  // Optional. Sees each response before it is sent, or the start of a streamed one.
  std::function<void(const Visit&, const Response&)> answered;
};

// An HTTP/1.1 server on threads of its own.
class Server {
 public:
  static Result<std::unique_ptr<Server>> start(ServerOptions options, Handlers handlers);

  // Stops it, if that has not been done.
  virtual ~Server() = default;

  virtual const Address& address() const = 0;
  virtual std::size_t connections() const = 0;
  // For the connections that are still to come, on a server that was started with TLS.
  virtual void renew_tls(TlsContext::Shared context) = 0;

  // Stops accepting, interrupts open exchanges, and waits up to stop_timeout for the requests in
  // flight. No handler or task runs once it has returned. Not for the server's own threads.
  virtual void stop() = 0;
};

}  // namespace orderbase::http
