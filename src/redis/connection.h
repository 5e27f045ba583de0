#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <vector>

#include "base/result.h"
#include "redis/location.h"
#include "redis/messages.h"

struct redisContext;

namespace orderbase::redis {

// A blocking connection to one server, for one thread at a time.
class Connection {
 public:
  // Errors are kUnavailable.
  static Result<Connection> open(const Address& address, const Login& login);

  // Sends all commands, and then reads their replies. An error is kOutcomeUnknown, and ends the
  // connection's use. `patience` is the longest silence that it waits through.
  Result<std::vector<Reply>> exchange(std::span<const Command* const> commands,
                                      std::chrono::milliseconds patience);
  // Whether the server has closed it while it was idle.
  bool is_stale() const;
  // "Redis at HOST:PORT", and then the problem.
  Error failure(ErrorCode code, std::string_view problem) const;

 private:
  struct Free {
    void operator()(redisContext* context) const;
  };

  Result<> start_tls(const Login& login);
  Result<> send(std::span<const Command* const> commands);
  Result<Reply> receive();
  Error broken(ErrorCode code) const;
  Error broken_tls(http::Transfer::State state) const;

  Address address_;
  std::unique_ptr<redisContext, Free> context_;
  // Debian's hiredis has no TLS, so with this it only connects, formats and parses.
  std::unique_ptr<http::TlsStream> tls_;
};

}  // namespace orderbase::redis
