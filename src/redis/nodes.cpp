#include "redis/nodes.h"

namespace orderbase::redis {
namespace {

using SteadyClock = std::chrono::steady_clock;

// Learning that a server hangs takes time, so that is remembered for longer than a refusal.
constexpr std::chrono::milliseconds kRefusedTime(300);
constexpr std::chrono::milliseconds kHungTime(2'500);

}  // namespace

Result<std::vector<Reply>> Nodes::exchange(const Address& address,
                                           std::span<const Command* const> commands,
                                           std::chrono::milliseconds patience) {
  Connection connection = TRY(take(address));
  const SteadyClock::time_point started = SteadyClock::now();
  Result<std::vector<Reply>> replies = connection.exchange(commands, patience);
  if (replies) {
    const std::scoped_lock lock(mutex_);
    nodes_[address.to_string()].idle.push_back(std::move(connection));
  } else if (SteadyClock::now() - started >= patience / 2) {
    mark_down(address, replies.error(), kHungTime);
  }
  return replies;
}

Result<Connection> Nodes::take(const Address& address) {
  {
    const std::scoped_lock lock(mutex_);
    Node& node = nodes_[address.to_string()];
    if (SteadyClock::now() < node.down_until) return Error{ErrorCode::kUnavailable, node.trouble};
    while (!node.idle.empty()) {
      Connection connection = std::move(node.idle.back());
      node.idle.pop_back();
      if (!connection.is_stale()) return connection;
    }
  }
  const SteadyClock::time_point started = SteadyClock::now();
  Result<Connection> connection = Connection::open(address, login_);
  const bool was_slow = SteadyClock::now() - started > kRefusedTime;
  if (!connection) mark_down(address, connection.error(), was_slow ? kHungTime : kRefusedTime);
  return connection;
}

void Nodes::mark_down(const Address& address, const Error& cause, std::chrono::milliseconds time) {
  const std::scoped_lock lock(mutex_);
  nodes_[address.to_string()] = {{}, SteadyClock::now() + time, cause.message};
}

}  // namespace orderbase::redis
