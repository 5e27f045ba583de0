#include "store/mysql/database.h"

#include <fmt/core.h>

#include "base/log.h"

namespace orderbase::mysql {

using namespace std::chrono_literals;
using sharded::SteadyClock;

void Database::GiveBack::operator()(Connection* connection) const {
  constexpr std::size_t kMaxIdle = 24;
  std::unique_ptr<Connection> owned(connection);
  const std::scoped_lock lock(database->mutex_);
  if (owned->is_usable() && database->idle_.size() < kMaxIdle)
    database->idle_.push_back(std::move(owned));
}

Database::Loan Database::borrow() {
  std::unique_lock lock(mutex_);
  const bool is_probe = problem_.has_value();
  if (is_probe) {
    if (SteadyClock::now() < next_try_) throw Failure(*problem_);
    next_try_ = SteadyClock::time_point::max();
  } else if (!idle_.empty()) {
    Loan loan(idle_.back().release(), {this});
    idle_.pop_back();
    return loan;
  }
  lock.unlock();
  Result<Connection> opened =
      sharded::guarded<Connection>([this] { return connect(location_.timeout); });
  if (!opened) {
    // The connections that it has still work, and one will soon be free.
    if (opened.error().code == ErrorCode::kOverloaded && !is_probe)
      throw Failure(opened.error(), sharded::Outlook::kPassing);
    mark_down(opened.error());
    throw Failure(opened.error());
  }
  lock.lock();
  if (std::exchange(problem_, std::nullopt))
    log_info(fmt::format("the database {} is back", location_.site.address()));
  lock.unlock();
  return {std::make_unique<Connection>(*std::move(opened)).release(), {this}};
}

Connection Database::connect_patiently() const {
  return connect(1h);
}

// An address can come to lead to another server, or to one that has been emptied.
Connection Database::connect(std::chrono::seconds timeout) const {
  Connection connection(location_, timeout);
  const std::optional<Identity> found = Catalog(connection, name()).identity();
  if (found && found->store_id == identity_.store_id && found->database_id == id())
    return connection;
  throw Failure(
      fmt::format("the database {} no longer holds its part of this store", connection.address()));
}

void Database::note_failure(const StatementFailure& failure) {
  if (failure.cause() == Cause::kSilent) mark_down(failure.error());
  if (failure.cause() != Cause::kLost) return;
  const std::scoped_lock lock(mutex_);
  idle_.clear();  // after a restart, none of them works
}

void Database::mark_down(const Error& error) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(problem_, error)) log_warning(error.message);
  next_try_ = SteadyClock::now() + 100ms;
  idle_.clear();
}

}  // namespace orderbase::mysql
