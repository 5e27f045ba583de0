#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/time.h"
#include "store/mongodb/bson.h"
#include "store/mongodb/cluster.h"

namespace orderbase::mongodb {

// For `batchSize`, without which a first batch ends at 101 documents.
inline constexpr int kWholeBatch = 1'000'000;

// For the writes outside a transaction.
Bson majority();

// A client from the pool, for one thread at a time. Anything here may throw a Failure.
class Connection {
 public:
  using Visit = std::function<void(const Value& document)>;

  explicit Connection(Cluster& cluster) : cluster_(&cluster), client_(cluster.borrow()) {}

  // In the store's database, unless another is named. An error in a write is a failure too.
  Bson run(const Bson& command, const char* database = nullptr);
  void find(const char* collection, const Bson& filter, const Bson& options, const Visit& visit,
            const char* database = nullptr);
  std::optional<Bson> find_one(const char* collection, const Bson& filter,
                               const char* database = nullptr);
  // Outside a transaction it waits for a majority. Returns how many documents matched.
  std::uint64_t update(const char* collection, const BsonArray& updates);
  Timestamp now();
  const Location& location() const { return cluster_->location(); }

  // The id of the session in which its commands run.
  Value session_id();
  // Until the commit or the abort, all of the above is part of the transaction.
  void begin();
  // Throws kOutcomeUnknown if asking again does not settle it.
  void commit();
  void abort();
  // MongoDB may not have heard of the end of its last transaction.
  bool has_lost_contact() const { return has_lost_contact_; }

 private:
  using DriverSession =
      std::unique_ptr<mongoc_client_session_t, decltype(&mongoc_client_session_destroy)>;

  bool is_in_transaction() const;
  void check_up();
  std::uint32_t select_server();
  Bson send(const Bson& command, const char* database, Bson options);
  Failure failure_of(const bson_error_t& error, const bson_t& reply);
  Failure refusal(std::uint64_t code, std::string_view message, bool is_transient) const;

  Cluster* cluster_;
  Cluster::Client client_;
  DriverSession session_{nullptr, mongoc_client_session_destroy};
  bool has_lost_contact_ = false;
};

}  // namespace orderbase::mongodb
