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

 private:
  struct Free {
    void operator()(redisContext* context) const;
  };

  Error failure(ErrorCode code, std::string_view problem) const;
  Error broken(ErrorCode code) const;

  Address address_;
  std::unique_ptr<redisContext, Free> context_;
};

}  // namespace orderbase::redis
