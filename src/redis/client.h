#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/result.h"
#include "redis/connection_pool.h"
#include "redis/location.h"
#include "redis/messages.h"
#include "redis/topology.h"

// The redis folder holds a blocking Redis client. It has no threads of its own, and stores nothing.
namespace orderbase::redis {

// Whether a command may be sent again when its reply is lost.
enum class Resend : std::uint8_t { kAllowed, kNever };

// Sends commands to one server, a primary behind sentinels, or a cluster. It connects when it is
// used, blocks for a few seconds at most, and is safe from any thread. The process must ignore
// SIGPIPE. A reply in an unexpected shape is thrown as MalformedBytes.
class Client {
 public:
  explicit Client(Location location);

  const Location& location() const { return location_; }
  Result<bool> is_cluster();
  // Returns kUnsupported if a reachable server, primary or replica, fails check_server(). Commands
  // are never sent to such a server anyway; this reports the problem at start-up.
  Result<> check_servers();

  // Each command must have a key. They run in any order, and each has its own result. The error is
  // kOutcomeUnknown if a command with Resend::kNever may have run, and otherwise kUnavailable.
  std::vector<Result<Reply>> run_each(std::span<const Command> commands, Resend resend);

  Result<Reply> run(const Command& command, Resend resend = Resend::kAllowed);
  // Runs commands that may be resent. Returns the first error if any fails.
  Result<std::vector<Reply>> run_all(std::span<const Command> commands);

 private:
  Location location_;
  ConnectionPool pool_;
  Topology topology_;
};

}  // namespace orderbase::redis
