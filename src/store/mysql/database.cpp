#include "store/mysql/database.h"

#include <fmt/core.h>

#include "base/log.h"

namespace orderbase::mysql {

using namespace std::chrono_literals;
using sharded::SteadyClock;

void Database::ReturnToPool::operator()(Connection* connection) const {
  constexpr std::size_t kMaxIdle = 24;
  std::unique_ptr<Connection> owned(connection);
  const std::scoped_lock lock(database->mutex_);
  if (owned->is_usable() && database->idle_.size() < kMaxIdle)
    database->idle_.push_back(std::move(owned));
}

// Checks a pooled connection now and then, because after a failover it still leads to the old
// primary.
Database::PooledConnection Database::borrow() {
  PooledConnection pooled = take_or_open();
  if (!pooled->is_due_for_check()) return pooled;
  try {
    pooled->check_primary();
    return pooled;
  } catch (const Failure& failure) {
    const std::unique_ptr<Connection> closed(pooled.release());
    if (const auto* known = dynamic_cast<const StatementFailure*>(&failure)) note_failure(*known);
    close_idle();
  }
  return take_or_open();
}

Database::PooledConnection Database::take_or_open() {
  std::unique_lock lock(mutex_);
  const bool is_probe = problem_.has_value();
  if (is_probe) {
    if (SteadyClock::now() < next_try_) throw Failure(*problem_);
    next_try_ = SteadyClock::time_point::max();
  } else if (!idle_.empty()) {
    PooledConnection pooled(idle_.back().release(), {this});
    idle_.pop_back();
    return pooled;
  }
  lock.unlock();
  Result<Connection> opened =
      sharded::guarded<Connection>([this] { return connect(location_.timeout); });
  if (!opened) {
    // The server is out of connections, but the open ones work, and one will soon be free.
    if (opened.error().code == ErrorCode::kOverloaded && !is_probe)
      throw Failure(opened.error(), sharded::FailureKind::kTransient);
    mark_down(opened.error());
    throw Failure(opened.error());
  }
  lock.lock();
  if (std::exchange(problem_, std::nullopt))
    log_info(fmt::format("the database {} is back", location_.endpoint.address()));
  lock.unlock();
  return {std::make_unique<Connection>(*std::move(opened)).release(), {this}};
}

Connection Database::connect_with_long_timeout() const {
  return connect(1h);
}

// Checks the identity on every connect, because the address may now lead to another server, or to
// one that has been emptied.
Connection Database::connect(std::chrono::seconds timeout) const {
  Connection connection(location_, timeout);
  const std::optional<Identity> found = Catalog(connection, name()).identity();
  if (found && found->store_id == identity_.store_id && found->database_id == id())
    return connection;
  throw Failure(
      fmt::format("the database {} no longer holds its part of this store", connection.address()));
}

void Database::note_failure(const StatementFailure& failure) {
  if (failure.cause() == FailureCause::kTimedOut) mark_down(failure.error());
  // After a restart or a failover, the idle connections are useless too.
  if (failure.cause() == FailureCause::kLost || failure.cause() == FailureCause::kReadOnly)
    close_idle();
}

void Database::close_idle() {
  const std::scoped_lock lock(mutex_);
  idle_.clear();
}

void Database::mark_down(const Error& error) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(problem_, error)) log_warning(error.message);
  next_try_ = SteadyClock::now() + 100ms;
  idle_.clear();
}

}  // namespace orderbase::mysql
