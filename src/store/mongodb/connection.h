#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "base/time.h"
#include "store/mongodb/bson.h"
#include "store/mongodb/location.h"
#include "store/sharded/engine/failure.h"

namespace orderbase::mongodb {

using sharded::Failure;
using sharded::SteadyClock;

// Fails calls at once while a server is known to be down, so that they do not each wait for a
// timeout. Safe from any thread.
class CircuitBreaker {
 public:
  void trip(const Error& error) {
    const std::scoped_lock lock(mutex_);
    problem_ = error;
  }

  std::optional<Error> problem() const {
    const std::scoped_lock lock(mutex_);
    return problem_;
  }

  // Throws while the breaker is tripped. One caller at a time runs `probe`, and resets the breaker
  // if that succeeds.
  template <typename Probe>
  void check(const Probe& probe) {
    std::unique_lock lock(mutex_);
    if (!problem_) return;
    if (std::exchange(is_probed_, true)) throw sharded::Failure(*problem_);
    lock.unlock();
    const bool has_ended = sharded::guarded<void>(probe).has_value();
    lock.lock();
    is_probed_ = false;
    if (!has_ended) throw sharded::Failure(*problem_);
    problem_.reset();
  }

 private:
  mutable std::mutex mutex_;
  std::optional<Error> problem_;
  bool is_probed_ = false;
};

// The driver's pool of clients. Safe from any thread.
class Cluster {
 public:
  struct ReturnToPool {
    mongoc_client_pool_t* pool;
    void operator()(mongoc_client_t* client) const { mongoc_client_pool_push(pool, client); }
  };
  using Client = std::unique_ptr<mongoc_client_t, ReturnToPool>;

  explicit Cluster(Location location);

  const Location& location() const { return location_; }

  Client borrow();
  // It trips when none of the URL's servers answers.
  CircuitBreaker& breaker() { return breaker_; }

 private:
  const Location location_;
  std::unique_ptr<mongoc_client_pool_t, decltype(&mongoc_client_pool_destroy)> pool_;
  CircuitBreaker breaker_;
};

// A value for `batchSize`, without which a first batch ends at 101 documents.
inline constexpr int kWholeBatch = 1'000'000;

inline constexpr int kMajorityTimeoutMs = 10'000;
// Time for an election, and for mongos to find its winner.
inline constexpr std::chrono::seconds kCommitRetryTime(45);

// The write concern for writes outside a transaction.
Bson majority(int timeout_ms = kMajorityTimeoutMs);

// A client from the pool, for one thread at a time. Methods throw a Failure.
class Connection {
 public:
  using Visit = std::function<void(const Value& document)>;

  explicit Connection(Cluster& cluster) : cluster_(&cluster), client_(cluster.borrow()) {}

  // Runs a command in the store's database, unless another is named. A write error in the reply is
  // thrown too.
  Bson run(const Bson& command, const char* database = nullptr);
  void find(const char* collection, const Bson& filter, const Bson& options, const Visit& visit,
            const char* database = nullptr);
  std::optional<Bson> find_one(const char* collection, const Bson& filter,
                               const char* database = nullptr);
  // Returns how many documents matched. Outside a transaction it waits for a majority.
  std::uint64_t update(const char* collection, const BsonArray& updates);
  Timestamp now();
  const Location& location() const { return cluster_->location(); }

  // Returns the id of the session in which this connection's commands run.
  Value session_id();
  // Starts a transaction. Every command belongs to it until commit() or abort().
  void begin();
  // Retries a commit whose result is unknown, and throws kOutcomeUnknown if it stays so.
  void commit(std::chrono::seconds retry_time = kCommitRetryTime);
  void abort();
  // If true, the last transaction may still be open on the server.
  bool has_lost_contact() const { return has_lost_contact_; }
  bool has_failed_commit() const { return has_failed_commit_; }
  // The server's code for the failure of the last run(), or 0 if it gave none.
  std::uint64_t error_code() const { return error_code_; }

 private:
  using DriverSession =
      std::unique_ptr<mongoc_client_session_t, decltype(&mongoc_client_session_destroy)>;

  bool is_in_transaction() const;
  void throw_if_down();
  std::uint32_t select_server();
  Bson send(const Bson& command, const char* database, Bson options);
  Failure failure_of(const bson_error_t& error, const bson_t& reply);
  Failure server_error(std::uint64_t code, std::string_view message, bool has_transient_label);

  Cluster* cluster_;
  Cluster::Client client_;
  DriverSession session_{nullptr, mongoc_client_session_destroy};
  std::uint64_t error_code_ = 0;
  bool has_lost_contact_ = false;
  bool has_failed_commit_ = false;
};

}  // namespace orderbase::mongodb
