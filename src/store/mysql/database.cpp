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

// After a failover the address leads to the new primary, and idle connections to the old one.
Database::Loan Database::borrow() {
  Loan loan = take_or_open();
  if (!loan->is_due_for_check()) return loan;
  try {
    loan->check_primary();
    return loan;
  } catch (const Failure& failure) {
    const std::unique_ptr<Connection> closed(loan.release());
    if (const auto* known = dynamic_cast<const StatementFailure*>(&failure)) note_failure(*known);
    close_idle();
  }
  return take_or_open();
}

Database::Loan Database::take_or_open() {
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
  // After a restart or a failover, none of them works.
  if (failure.cause() == Cause::kLost || failure.cause() == Cause::kReadOnly) close_idle();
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
