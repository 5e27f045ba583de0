#include "redis/connection_pool.h"

#include <algorithm>

#include "redis/server_check.h"

namespace orderbase::redis {
namespace {

using SteadyClock = std::chrono::steady_clock;

// Finding out that a server hangs is slow, so it is skipped for longer than one that refused.
constexpr std::chrono::milliseconds kRetryAfterRefusal(300);
constexpr std::chrono::milliseconds kRetryAfterTimeout(2'500);
// Connections are renewed, and so checked again, because a demoted primary still answers reads and
// a server's settings can change.
constexpr std::chrono::seconds kConnectionLifetime(10);

std::chrono::milliseconds down_time_after(SteadyClock::time_point started) {
  return SteadyClock::now() - started > kRetryAfterRefusal ? kRetryAfterTimeout
                                                           : kRetryAfterRefusal;
}

}  // namespace

Result<std::vector<Reply>> ConnectionPool::exchange(const Address& address,
                                                    std::span<const Command* const> commands,
                                                    std::chrono::milliseconds timeout,
                                                    Purpose purpose) {
  Pooled pooled = TRY(take(address));
  const SteadyClock::time_point started = SteadyClock::now();
  if (purpose == Purpose::kData && !pooled.is_checked) {
    if (const Result<> checked = check_for_data(pooled); !checked) {
      mark_down(address, checked.error(), down_time_after(started));
      return Error{ErrorCode::kUnavailable, checked.error().message};
    }
  }
  Result<std::vector<Reply>> replies = pooled.connection.exchange(commands, timeout);
  if (replies) {
    const std::scoped_lock lock(mutex_);
    nodes_[address.to_string()].idle.push_back(std::move(pooled));
  } else if (SteadyClock::now() - started >= timeout / 2) {
    mark_down(address, replies.error(), kRetryAfterTimeout);
  }
  return replies;
}

void ConnectionPool::disconnect(const Address& address) {
  const std::scoped_lock lock(mutex_);
  Node& node = nodes_[address.to_string()];
  node.idle.clear();
  node.disconnected_at = SteadyClock::now();
}

Result<ConnectionPool::Pooled> ConnectionPool::take(const Address& address) {
  const SteadyClock::time_point started = SteadyClock::now();
  {
    const std::scoped_lock lock(mutex_);
    Node& node = nodes_[address.to_string()];
    if (started < node.down_until) return Error{ErrorCode::kUnavailable, node.last_error};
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

Result<> ConnectionPool::check_for_data(Pooled& pooled) const {
  if (TRY(check_server(pooled.connection, accepts_loss_)).is_replica)
    return pooled.connection.failure(ErrorCode::kUnavailable, "is a replica, not the primary");
  pooled.is_checked = true;
  return {};
}

void ConnectionPool::mark_down(const Address& address, const Error& cause,
                               std::chrono::milliseconds time) {
  const std::scoped_lock lock(mutex_);
  const SteadyClock::time_point now = SteadyClock::now();
  nodes_[address.to_string()] = {{}, now, now + time, cause.message};
}

}  // namespace orderbase::redis
