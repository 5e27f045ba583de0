#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"
#include "net/address.h"
#include "net/tls.h"

namespace orderbase::http {

struct Reply {
  int status = 0;
  std::string body;
};

// Takes a reply's body piece by piece. It may block, and its error ends the request.
using BodySink = std::function<Result<>(std::string_view)>;

struct Timeouts {
  // For connecting, including the TLS handshake.
  std::chrono::milliseconds connect = std::chrono::seconds(5);
  // How long a request may go without sending or receiving. Unset means no limit.
  std::optional<std::chrono::milliseconds> silence = std::chrono::seconds(120);
  // If set, it is asked about 20 times a second during a silence, and given its length so far. It
  // may block, and false ends the request.
  std::function<bool(std::chrono::milliseconds)> keeps_waiting;
};

// A blocking HTTP/1.1 client on libcurl, for one thread at a time. It opens one connection when
// needed and keeps it between requests. It uses no proxy and follows no redirect.
class Client {
 public:
  // An https address needs `tls`.
  explicit Client(net::Address server, Timeouts timeouts = {},
                  net::TlsContext::Shared tls = nullptr);
  Client(Client&& other) noexcept;
  Client& operator=(Client&& other) noexcept;
  ~Client();

  // Sets the header lines of later requests. Each line ends in "\r\n".
  void set_headers(std::string lines) { headers_ = std::move(lines); }
  void set_timeouts(Timeouts timeouts) { timeouts_ = std::move(timeouts); }

  // Whether it has a connection that the server has not closed.
  bool is_connected() const;

  // Returns the reply, whatever its status. The error is kUnavailable if the server cannot have
  // received the whole request, and kOutcomeUnknown if it may have. No request is sent twice.
  // `target` is an encoded path and query (see net/target.h), and is sent unchanged. `stop` ends
  // the request and closes the connection. With a `sink`, the body of a 200 goes there instead.
  Result<Reply> request(std::string_view method, std::string_view target,
                        std::string_view body = {}, const std::stop_token& stop = {},
                        const BodySink& sink = {});

 private:
  class Connection;
  class Transfer;

  net::Address server_;
  Timeouts timeouts_;
  net::TlsContext::Shared tls_;
  std::string headers_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace orderbase::http
