#include "store/mysql/log_connections.h"

#include <utility>

#include "store/mysql/catalog.h"

namespace orderbase::mysql {

LogConnection::LogConnection(const Location& location)
    : connection(location, location.timeout),
      max_packet_bytes(check_server(connection, /*min_packet_mebibytes=*/1)) {}

std::unique_ptr<LogConnection> LogConnections::take() {
  if (std::unique_ptr<LogConnection> idle = take_idle()) {
    try {
      if (idle->connection.is_due_for_check()) idle->connection.check_primary();
      return idle;
    } catch (const Failure& failure) {
      close_idle();
      const auto* known = dynamic_cast<const StatementFailure*>(&failure);
      if (known != nullptr && known->cause() == FailureCause::kTimedOut) throw;
    }
  }
  return std::make_unique<LogConnection>(location_);
}

// After a restart or a failover, the idle connections are useless too.
void LogConnections::give_back(std::unique_ptr<LogConnection> used) {
  if (!used->connection.is_usable()) return close_idle();
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(used));
}

std::unique_ptr<LogConnection> LogConnections::take_idle() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return nullptr;
  std::unique_ptr<LogConnection> last = std::move(idle_.back());
  idle_.pop_back();
  return last;
}

void LogConnections::close_idle() {
  std::vector<std::unique_ptr<LogConnection>> closed;
  const std::scoped_lock lock(mutex_);
  closed.swap(idle_);
}

}  // namespace orderbase::mysql
