#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "store/mysql/connection.h"

namespace orderbase::mysql {

struct LogConnection {
  explicit LogConnection(const Location& location);

  Connection connection;
  std::uint64_t max_packet_bytes;
};

// The pool of a shared log. Unlike a Database it never counts the server as down, because a slow
// append must not make the next heartbeat fail. Safe from any thread.
class LogConnections {
 public:
  explicit LogConnections(Location location) : location_(std::move(location)) {}

  const Location& location() const { return location_; }

  // Returns a connection to a primary with safe settings, or throws a Failure.
  std::unique_ptr<LogConnection> take();
  void give_back(std::unique_ptr<LogConnection> used);

 private:
  std::unique_ptr<LogConnection> take_idle();
  void close_idle();

  const Location location_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<LogConnection>> idle_;
};

}  // namespace orderbase::mysql
