#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/result.h"
#include "redis/location.h"
#include "redis/messages.h"
#include "redis/nodes.h"
#include "redis/topology.h"

namespace orderbase::redis {

// Whether a command may be sent again when its reply is lost.
enum class Resend : std::uint8_t { kHarmless, kNever };

// Sends commands to one server, a primary behind sentinels, or a cluster. It connects when it is
// used, blocks for a few seconds at most, and is safe from any thread. The process must ignore
// SIGPIPE. A reply in an unexpected shape is thrown as MalformedBytes.
class Client {
 public:
  explicit Client(Location location);

  const Location& location() const { return location_; }
  Result<bool> is_cluster();
  // kUnsupported if any server that can be reached, replicas included, fails inspect(). Commands
  // are never sent to such a one, so this only tells of it early.
  Result<> check_servers();

  // Each command must have a key. They run in no certain order, and fail one by one: with
  // kOutcomeUnknown if one that is never resent may have run, and else with kUnavailable.
  std::vector<Result<Reply>> run_each(std::span<const Command> commands, Resend resend);

  Result<Reply> run(const Command& command, Resend resend = Resend::kHarmless);
  // Harmless ones. The first failure is that of all.
  Result<std::vector<Reply>> run_all(std::span<const Command> commands);

 private:
  Location location_;
  Nodes nodes_;
  Topology topology_;
};

}  // namespace orderbase::redis
