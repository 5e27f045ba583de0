#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "redis/connection.h"

namespace orderbase::redis {

// Connections to any servers that take one login, kept between uses. A server that could not be
// reached is not tried again for a moment, so that a queue of callers does not wait for it in turn.
// Safe from any thread.
class Nodes {
 public:
  explicit Nodes(Login login) : login_(std::move(login)) {}

  // kUnavailable if nothing was sent, and else as Connection::exchange().
  Result<std::vector<Reply>> exchange(const Address& address,
                                      std::span<const Command* const> commands,
                                      std::chrono::milliseconds patience);

 private:
  struct Node {
    std::vector<Connection> idle;
    std::chrono::steady_clock::time_point down_until;
    std::string trouble;
  };

  Result<Connection> take(const Address& address);
  void mark_down(const Address& address, const Error& cause, std::chrono::milliseconds time);

  Login login_;
  std::mutex mutex_;
  std::map<std::string, Node> nodes_;
};

}  // namespace orderbase::redis
