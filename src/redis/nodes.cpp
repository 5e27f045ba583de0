#include "redis/nodes.h"

#include <algorithm>

#include "redis/inspection.h"

namespace orderbase::redis {
namespace {

using SteadyClock = std::chrono::steady_clock;

// Learning that a server hangs takes time, so that is remembered for longer than a refusal.
constexpr std::chrono::milliseconds kRefusedTime(300);
constexpr std::chrono::milliseconds kHungTime(2'500);
// A former primary answers reads without complaint, and settings change without notice.
constexpr std::chrono::seconds kConnectionLifetime(10);

std::chrono::milliseconds down_time_after(SteadyClock::time_point started) {
  return SteadyClock::now() - started > kRefusedTime ? kHungTime : kRefusedTime;
}

}  // namespace

Result<std::vector<Reply>> Nodes::exchange(const Address& address,
                                           std::span<const Command* const> commands,
                                           std::chrono::milliseconds patience, Purpose purpose) {
  Pooled pooled = TRY(take(address));
  const SteadyClock::time_point started = SteadyClock::now();
  if (purpose == Purpose::kData && !pooled.is_inspected) {
    if (const Result<> checked = check_for_data(pooled); !checked) {
      mark_down(address, checked.error(), down_time_after(started));
      return Error{ErrorCode::kUnavailable, checked.error().message};
    }
  }
  Result<std::vector<Reply>> replies = pooled.connection.exchange(commands, patience);
  if (replies) {
    const std::scoped_lock lock(mutex_);
    nodes_[address.to_string()].idle.push_back(std::move(pooled));
  } else if (SteadyClock::now() - started >= patience / 2) {
    mark_down(address, replies.error(), kHungTime);
  }
  return replies;
}

void Nodes::disconnect(const Address& address) {
  const std::scoped_lock lock(mutex_);
  Node& node = nodes_[address.to_string()];
  node.idle.clear();
  node.disconnected_at = SteadyClock::now();
}

Result<Nodes::Pooled> Nodes::take(const Address& address) {
  const SteadyClock::time_point started = SteadyClock::now();
  {
    const std::scoped_lock lock(mutex_);
    Node& node = nodes_[address.to_string()];
    if (started < node.down_until) return Error{ErrorCode::kUnavailable, node.trouble};
    const auto oldest = std::max(node.disconnected_at, started - kConnectionLifetime);
    while (!node.idle.empty()) {
      Pooled pooled = std::move(node.idle.back());
      node.idle.pop_back();
      if (pooled.opened_at >= oldest && !pooled.connection.is_stale()) return pooled;
    }
  }
  Result<Connection> connection = Connection::open(address, login_);
  if (connection) return Pooled{*std::move(connection), started};
  mark_down(address, connection.error(), down_time_after(started));
  return connection.error();
}

Result<> Nodes::check_for_data(Pooled& pooled) const {
  if (TRY(inspect(pooled.connection, accepts_loss_)).is_replica)
    return pooled.connection.failure(ErrorCode::kUnavailable, "is a replica, not the primary");
  pooled.is_inspected = true;
  return {};
}

void Nodes::mark_down(const Address& address, const Error& cause, std::chrono::milliseconds time) {
  const std::scoped_lock lock(mutex_);
  const SteadyClock::time_point now = SteadyClock::now();
  nodes_[address.to_string()] = {{}, now, now + time, cause.message};
}

}  // namespace orderbase::redis
