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

  // Sends all commands, and then reads their replies. An error is kOutcomeUnknown, and the
  // connection must not be used again. `timeout` applies to each read and write.
  Result<std::vector<Reply>> exchange(std::span<const Command* const> commands,
                                      std::chrono::milliseconds timeout);
  // Whether the server has closed it while it was idle.
  bool is_stale() const;
  // Returns an error with the message "Redis at HOST:PORT <problem>".
  Error failure(ErrorCode code, std::string_view problem) const;

 private:
  struct Free {
    void operator()(redisContext* context) const;
  };

  Result<> start_tls(const Login& login);
  Result<> send(std::span<const Command* const> commands);
  Result<Reply> receive();
  Error broken(ErrorCode code) const;
  Error broken_tls(net::IoResult::State state) const;

  Address address_;
  std::unique_ptr<redisContext, Free> context_;
  // Debian's hiredis has no TLS. When this is set, hiredis only connects, formats and parses.
  std::unique_ptr<net::TlsStream> tls_;
};

}  // namespace orderbase::redis
