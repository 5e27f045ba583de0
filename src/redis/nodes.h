#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "redis/connection.h"

namespace orderbase::redis {

// For kData, a server must be a primary that passes inspect().
enum class Purpose : std::uint8_t { kDiscovery, kData };

// Connections to any servers that take one login, kept between uses. A server that could not be
// reached is not tried again for a moment, so that a queue of callers does not wait for it in turn.
// Safe from any thread.
class Nodes {
 public:
  Nodes(Login login, bool accepts_loss) : login_(std::move(login)), accepts_loss_(accepts_loss) {}

  // kUnavailable if nothing was sent, and else as Connection::exchange().
  Result<std::vector<Reply>> exchange(const Address& address,
                                      std::span<const Command* const> commands,
                                      std::chrono::milliseconds patience, Purpose purpose);
  // Closes the connections that are open now, since the address may lead to another server.
  void disconnect(const Address& address);

 private:
  struct Pooled {
    Connection connection;
    std::chrono::steady_clock::time_point opened_at;
    bool is_inspected = false;
  };

  struct Node {
    std::vector<Pooled> idle;
    std::chrono::steady_clock::time_point disconnected_at;
    std::chrono::steady_clock::time_point down_until;
    std::string trouble;
  };

  Result<Pooled> take(const Address& address);
  Result<> check_for_data(Pooled& pooled) const;
  void mark_down(const Address& address, const Error& cause, std::chrono::milliseconds time);

  Login login_;
  bool accepts_loss_;
  std::mutex mutex_;
  std::map<std::string, Node> nodes_;
};

}  // namespace orderbase::redis
