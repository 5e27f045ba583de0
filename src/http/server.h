#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "http/exchange.h"
#include "http/message.h"
#include "net/address.h"
#include "net/tls.h"

// The http folder holds an HTTP/1.1 server and a client, neither of which knows about orders. The
// server owns the threads named "http". Each runs an event loop for its own connections, and calls
// the handlers. Nothing here is stored, so a crash loses only the responses that were not yet sent.
namespace orderbase::http {

struct ServerOptions {
  net::Address address;         // port 0 picks a free one
  net::TlsContext::Shared tls;  // null for plain HTTP
  unsigned threads = 1;
  // Past this limit, an eighth more connections are accepted and refused as overloaded. Further
  // ones wait in the kernel's queue.
  std::size_t max_connections = 10'000;

  std::size_t max_body_bytes = std::size_t{64} << 20;
  std::string body_limit_advice;  // appended to the error for a larger body
  // Memory for request bodies, held from their first byte until they are answered. An eighth is
  // reserved for small bodies. The rest always admits at least one body.
  std::size_t body_budget_bytes = std::size_t{128} << 20;
  // Memory for large responses that are not yet sent. Past it, a large response to a GET is
  // refused.
  std::size_t response_budget_bytes = std::size_t{128} << 20;

  std::chrono::milliseconds budget_wait = std::chrono::seconds(5);
  std::chrono::milliseconds idle_timeout = std::chrono::seconds(120);
  // The time allowed for a request's head, and for each 256 KiB of a body in either direction.
  std::chrono::milliseconds slow_timeout = std::chrono::seconds(30);
  // Replaces slow_timeout while the client holds memory that other requests are waiting for.
  std::chrono::milliseconds contended_timeout = std::chrono::seconds(1);
  std::chrono::milliseconds stop_timeout = std::chrono::seconds(5);
};

// These are called on the server's threads, several at once, and should not block.
struct Handlers {
  // The request is valid during the call, and its body may be moved away. HEAD is answered as GET
  // would be; the server leaves the body out. A connection's next request waits for the answer.
  std::function<void(const Exchange&, Request&)> on_request;
  // Makes the response for the server's own errors: a malformed or oversized request, a full
  // budget, or a handler that threw.
  std::function<Response(const Error&)> format_error;
  // Optional. Sees each head before the body is read, and may refuse the request with a response.
  std::function<std::optional<Response>(const Request&, RequestInfo&)> on_head;
  // Optional. Sees each response before it is sent, or the start of a streamed one.
  std::function<void(const RequestInfo&, const Response&)> on_response;
};

// An HTTP/1.1 server on threads of its own.
class Server {
 public:
  static Result<std::unique_ptr<Server>> start(ServerOptions options, Handlers handlers);

  // Calls stop().
  virtual ~Server() = default;

  virtual const net::Address& address() const = 0;
  virtual std::size_t connections() const = 0;
  // Replaces the certificate for new connections. The server must have been started with TLS.
  virtual void renew_tls(net::TlsContext::Shared context) = 0;

  // Stops accepting, interrupts open exchanges, and waits up to stop_timeout for the requests in
  // flight. No handler or task runs after it returns. The server's own threads must not call it.
  virtual void stop() = 0;
};

}  // namespace orderbase::http
