#include "store/mongodb/writers.h"

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "base/process_name.h"
#include "base/random.h"

namespace orderbase::mongodb {
namespace {

constexpr const char* kWritersCollection = "writers";
constexpr Timestamp kSilenceMs = 3'000;
constexpr std::chrono::milliseconds kLongestGap(20);

// Reads wait for all earlier writes to be durable, so none is left for the journal's next flush.
Bson journaled() {
  return {"w", 1, "j", true};
}

void kill_sessions(Connection& connection, const BsonArray& ids) try {
  // An empty list would mean all of this user's.
  if (!ids.empty()) connection.run(Bson("killSessions", ids, "maxTimeMS", kSilenceMs), "admin");
} catch (const Failure& failure) {
  // mongos reports each member that is down, though the others have done it.
  if (!failure.is_passing() || connection.has_lost_contact()) throw;
}

void remove_writer(Connection& connection, const Bson& filter) {
  connection.run(Bson("delete", kWritersCollection, "deletes",
                      BsonArray::of(Bson("q", filter, "limit", 1)), "writeConcern", journaled()));
}

}  // namespace

Writers::Turn::Turn(Writers& writers, Shard shard) : writers_(&writers), shard_(shard) {
  std::unique_lock lock(writers.mutex_);
  Line& line = writers.lines_[shard];
  const std::uint64_t ticket = line.next_ticket++;
  line.has_moved.wait(lock, [&] { return line.served == ticket; });
  const SteadyClock::time_point free_at = line.free_at;
  lock.unlock();
  std::this_thread::sleep_until(free_at);
  began_at_ = SteadyClock::now();
}

Writers::Turn::~Turn() {
  if (connection_) {
    connection_->abort();
    writers_->give_back(std::move(connection_));
  }
  const std::scoped_lock lock(writers_->mutex_);
  Line& line = writers_->lines_[shard_];
  // Other processes cannot queue, so they are left a gap in which to take the shard.
  const SteadyClock::time_point now = SteadyClock::now();
  if (writers_->has_rivals_)
    line.free_at = now + std::min<SteadyClock::duration>((now - began_at_) / 8, kLongestGap);
  ++line.served;
  line.has_moved.notify_all();
}

Connection& Writers::Turn::connection() {
  if (!connection_) connection_ = writers_->borrow();
  return *connection_;
}

Writers::Writers(Cluster& cluster, std::size_t shards)
    : cluster_(&cluster),
      name_(fmt::format("{} {:x}", process_name(), random_number())),
      lines_(shards) {}

Writers::~Writers() {
  // Otherwise another process does it.
  if (session_ids_.empty() || !abandoned_.empty() || cluster_->outage().problem()) return;
  static_cast<void>(sharded::guarded<void>([this] {
    Connection connection(*cluster_);
    remove_writer(connection, Bson("_id", name_));
  }));
}

void Writers::announce() {
  Connection connection(*cluster_);
  announce(connection);
}

void Writers::patrol() {
  Connection connection(*cluster_);
  kill_abandoned(connection);
  kill_the_silent(connection);
}

std::unique_ptr<Connection> Writers::borrow() {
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
  // The list may be on a shard that is down, which need not stop a write to another.
  static_cast<void>(sharded::guarded<void>([&] { announce(*connection); }));
  return connection;
}

void Writers::give_back(std::unique_ptr<Connection> connection) {
  const std::scoped_lock lock(mutex_);
  (connection->has_lost_contact() ? abandoned_ : idle_).push_back(std::move(connection));
}

void Writers::announce(Connection& connection) {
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
                      "writeConcern", journaled(), "maxTimeMS", kSilenceMs));
}

void Writers::kill_abandoned(Connection& connection) {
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

// One that was only slow loses nothing: its transactions are run again.
void Writers::kill_the_silent(Connection& connection) {
  // Its own entry, which is a second old at most, tells the time by the clock that wrote the
  // others.
  std::uint64_t now = 0;
  std::vector<Bson> others;
  connection.find(kWritersCollection, {}, Bson("maxTimeMS", kSilenceMs), [&](const Value& writer) {
    if (writer["_id"].text() == name_) {
      now = writer["seen_at"].number();
    } else {
      others.emplace_back("writer", writer);
    }
  });
  has_rivals_ = !others.empty();
  for (const Bson& other : others) {
    const Value writer = other["writer"];
    if (writer["seen_at"].number() + kSilenceMs > now) continue;
    BsonArray ids;
    for (const Value& id : writer["sessions"].items()) ids.push(id);
    kill_sessions(connection, ids);
    remove_writer(connection, Bson("_id", writer["_id"], "seen_at", writer["seen_at"]));
  }
}

}  // namespace orderbase::mongodb
