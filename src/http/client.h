#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/result.h"
#include "http/address.h"
#include "http/tls.h"

namespace orderbase::http {

struct Reply {
  int status = 0;
  std::string body;
};

struct Timeouts {
  std::chrono::milliseconds connect = std::chrono::seconds(5);
  // How long the server may stay silent during a request. None: for ever.
  std::optional<std::chrono::milliseconds> silence = std::chrono::seconds(120);
};

// A blocking client with one connection, which it opens when needed and keeps between requests.
// For one thread at a time.
class Client {
 public:
  // A secure address needs `tls`.
  explicit Client(Address server, Timeouts timeouts = {}, TlsContext::Shared tls = nullptr);
  Client(Client&& other) noexcept;
  Client& operator=(Client&& other) noexcept;
  ~Client();

  // Header lines for the requests from now on, each ending in "\r\n".
  void set_fields(std::string fields) { fields_ = std::move(fields); }

  // Any status is a reply. The errors are kUnavailable when the server cannot have had the whole
  // request, and kOutcomeUnknown when it may have and no reply came. Nothing is sent twice.
  // `target` is a path and query, already encoded (see http/target.h). `stop` hangs up early.
  Result<Reply> request(std::string_view method, std::string_view target,
                        std::string_view body = {}, const std::stop_token& stop = {});

 private:
  class Connection;

  Error because(ErrorCode code, std::string_view what, const Error& cause) const;

  Address server_;
  Timeouts timeouts_;
  TlsContext::Shared tls_;
  std::string fields_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace orderbase::http
