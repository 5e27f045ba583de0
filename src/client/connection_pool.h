#pragma once

#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "http/client.h"
#include "net/address.h"
#include "net/tls.h"

namespace orderbase::client {

// Marks a request that one replica sends to the leader, which never forwards it again. Its value is
// the role that the caller has on the first server.
inline constexpr std::string_view kForwardedHeader = "Orderbase-Forwarded";

// Returns the header line with the token, or nothing for an empty one.
std::string bearer_line(std::string_view token);

struct Request {
  std::string_view method;
  std::string_view target;
  std::string_view body;
  std::string headers;  // lines that end in "\r\n"
  std::stop_token stop;
  http::BodySink sink;
  http::Timeouts timeouts;
  bool keeps_connection = true;
  // If set, a request that waits for long ends once this returns false, or once the server does not
  // answer /healthz either, as when it is paused.
  std::function<bool()> is_wanted;
  // If set, a new connection first carries a GET /healthz with these header lines. So a server that
  // accepts the connection and never serves it surely has not done the request.
  std::string greeting_headers;
};

// The kept connections to one server. Safe from any thread, and each request has a connection to
// itself.
class ConnectionPool {
 public:
  ConnectionPool(net::Address server, net::TlsContext::Shared tls)
      : server_(std::move(server)), tls_(std::move(tls)) {}

  // Blocks. The errors are those of http::Client::request().
  Result<http::Reply> send(const Request& request);

 private:
  http::Client take_connection();
  Result<> greet(http::Client& connection, const Request& request) const;

  const net::Address server_;
  const net::TlsContext::Shared tls_;
  std::mutex mutex_;
  std::vector<http::Client> idle_;
};

}  // namespace orderbase::client
