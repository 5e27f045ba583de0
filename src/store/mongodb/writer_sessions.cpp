#include "store/mongodb/writer_sessions.h"

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "base/identity.h"

namespace orderbase::mongodb {
namespace {

constexpr const char* kWritersCollection = "writers";
constexpr Timestamp kHeartbeatTimeoutMs = 3'000;
constexpr std::chrono::milliseconds kLongestGap(20);

// These writes are journaled at once, because reads wait for all earlier writes to be durable, and
// would otherwise wait for the journal's next periodic flush.
Bson journaled() {
  return {"w", 1, "j", true};
}

void kill_sessions(Connection& connection, const BsonArray& ids) try {
  // An empty list would kill all of this user's sessions.
  if (!ids.empty())
    connection.run(Bson("killSessions", ids, "maxTimeMS", kHeartbeatTimeoutMs), "admin");
} catch (const Failure& failure) {
  // mongos reports an error for a member that is down, though the others have killed the sessions.
  if (!failure.is_transient() || connection.has_lost_contact()) throw;
}

void remove_writer(Connection& connection, const Bson& filter) {
  connection.run(Bson("delete", kWritersCollection, "deletes",
                      BsonArray::of(Bson("q", filter, "limit", 1)), "writeConcern", journaled()));
}

}  // namespace

WriterSessions::ShardLock::ShardLock(WriterSessions& writers, Shard shard)
    : writers_(&writers), shard_(shard) {
  std::unique_lock lock(writers.mutex_);
  WaitQueue& queue = writers.queues_[shard];
  const std::uint64_t ticket = queue.next_ticket++;
  queue.has_advanced.wait(lock, [&] { return queue.served == ticket; });
  const SteadyClock::time_point free_at = queue.free_at;
  lock.unlock();
  std::this_thread::sleep_until(free_at);
  began_at_ = SteadyClock::now();
}

WriterSessions::ShardLock::~ShardLock() {
  // The driver cannot abort after a commit, so the server may still hold the transaction and its
  // lock. The next transaction on the same session ends it; on another, it would conflict.
  if (connection_ && connection_->has_failed_commit() && !connection_->has_lost_contact()) {
    writers_->queues_[shard_].failed_commit = std::move(connection_);
  } else if (connection_) {
    connection_->abort();
    writers_->give_back(std::move(connection_));
  }
  const std::scoped_lock lock(writers_->mutex_);
  WaitQueue& queue = writers_->queues_[shard_];
  // Other processes cannot join this queue, so leave them a gap in which to lock the shard.
  const SteadyClock::time_point now = SteadyClock::now();
  if (writers_->has_other_writers_)
    queue.free_at = now + std::min<SteadyClock::duration>((now - began_at_) / 8, kLongestGap);
  ++queue.served;
  queue.has_advanced.notify_all();
}

Connection& WriterSessions::ShardLock::connection() {
  if (!connection_) connection_ = std::move(writers_->queues_[shard_].failed_commit);
  if (!connection_) connection_ = writers_->borrow();
  return *connection_;
}

WriterSessions::WriterSessions(Cluster& cluster, std::size_t shards)
    : cluster_(&cluster),
      name_(fmt::format("{} {:x}", process_name(), random_number())),
      queues_(shards) {}

WriterSessions::~WriterSessions() {
  // In these cases the entry stays, and another process removes it when it expires.
  if (session_ids_.empty() || !abandoned_.empty() || cluster_->breaker().problem()) return;
  static_cast<void>(sharded::guarded<void>([this] {
    Connection connection(*cluster_);
    remove_writer(connection, Bson("_id", name_));
  }));
}

void WriterSessions::heartbeat() {
  Connection connection(*cluster_);
  heartbeat(connection);
}

void WriterSessions::reap() {
  Connection connection(*cluster_);
  kill_abandoned(connection);
  kill_expired(connection);
}

std::unique_ptr<Connection> WriterSessions::borrow() {
  std::unique_lock lock(mutex_);
  if (!idle_.empty()) {
    std::unique_ptr<Connection> connection = std::move(idle_.back());
    idle_.pop_back();
    return connection;
  }
  lock.unlock();
  auto connection = std::make_unique<Connection>(*cluster_);
  Bson id("id", connection->session_id()["id"]);
  lock.lock();
  session_ids_.emplace(connection.get(), std::move(id));
  lock.unlock();
  // Ignore a failure: the list may be on a shard that is down, and this write may be for another.
  static_cast<void>(sharded::guarded<void>([&] { heartbeat(*connection); }));
  return connection;
}

void WriterSessions::give_back(std::unique_ptr<Connection> connection) {
  const std::scoped_lock lock(mutex_);
  (connection->has_lost_contact() ? abandoned_ : idle_).push_back(std::move(connection));
}

void WriterSessions::heartbeat(Connection& connection) {
  Bson sessions;
  {
    const std::scoped_lock lock(mutex_);
    if (session_ids_.empty()) return;
    BsonArray ids;
    for (const auto& [owner, id] : session_ids_) ids.push(id);
    sessions.add("sessions", Bson("$each", ids));
  }
  const Bson change("$addToSet", sessions, "$currentDate", Bson("seen_at", true));
  connection.run(Bson("update", kWritersCollection, "updates",
                      BsonArray::of(Bson("q", Bson("_id", name_), "u", change, "upsert", true)),
                      "writeConcern", journaled(), "maxTimeMS", kHeartbeatTimeoutMs));
}

void WriterSessions::kill_abandoned(Connection& connection) {
  std::unique_lock lock(mutex_);
  const auto count = static_cast<std::ptrdiff_t>(abandoned_.size());
  BsonArray ids;
  for (const auto& owner : abandoned_) ids.push(session_ids_.at(owner.get()));
  lock.unlock();
  kill_sessions(connection, ids);
  if (count == 0) return;
  connection.run(Bson(
      "update", kWritersCollection, "updates",
      BsonArray::of(Bson("q", Bson("_id", name_), "u", Bson("$pullAll", Bson("sessions", ids)))),
      "writeConcern", journaled()));
  lock.lock();
  for (const auto& owner : std::span(abandoned_).first(count)) session_ids_.erase(owner.get());
  abandoned_.erase(abandoned_.begin(), abandoned_.begin() + count);
}

// Killing a process that was only slow is harmless, because it retries its transactions.
void WriterSessions::kill_expired(Connection& connection) {
  // The current time is taken from this process's own entry, which is at most a second old, and was
  // written by the same clock as the others.
  std::uint64_t now = 0;
  std::vector<Bson> others;
  connection.find(kWritersCollection, {}, Bson("maxTimeMS", kHeartbeatTimeoutMs),
                  [&](const Value& writer) {
                    if (writer["_id"].text() == name_) {
                      now = writer["seen_at"].number();
                    } else {
                      others.emplace_back("writer", writer);
                    }
                  });
  has_other_writers_ = !others.empty();
  for (const Bson& other : others) {
    const Value writer = other["writer"];
    if (writer["seen_at"].number() + kHeartbeatTimeoutMs > now) continue;
    BsonArray ids;
    for (const Value& id : writer["sessions"].items()) ids.push(id);
    kill_sessions(connection, ids);
    remove_writer(connection, Bson("_id", writer["_id"], "seen_at", writer["seen_at"]));
  }
}

}  // namespace orderbase::mongodb
