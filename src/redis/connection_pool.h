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

// For kData, the server must be a primary that passes check_server().
enum class Purpose : std::uint8_t { kDiscovery, kData };

// Keeps idle connections to servers that share one login. An unreachable server is skipped for a
// short time, so that queued callers do not each wait for it. Safe from any thread.
class ConnectionPool {
 public:
  ConnectionPool(Login login, bool accepts_loss)
      : login_(std::move(login)), accepts_loss_(accepts_loss) {}

  // Like Connection::exchange(), but the error is kUnavailable if nothing was sent.
  Result<std::vector<Reply>> exchange(const Address& address,
                                      std::span<const Command* const> commands,
                                      std::chrono::milliseconds timeout, Purpose purpose);
  // Closes the open connections, since the address may now lead to another server.
  void disconnect(const Address& address);

 private:
  struct Pooled {
    Connection connection;
    std::chrono::steady_clock::time_point opened_at;
    bool is_checked = false;
  };

  struct Node {
    std::vector<Pooled> idle;
    std::chrono::steady_clock::time_point disconnected_at;
    std::chrono::steady_clock::time_point down_until;
    std::string last_error;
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
