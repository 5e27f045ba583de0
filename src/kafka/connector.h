#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "orders/lifecycle.h"
#include "store/store.h"

// The two Kafka connectors: the intake creates orders from one topic, and the publisher sends the
// change feed to another. Each runs on threads of its own and keeps its position in the store's
// Meta. A crash loses only the latest progress, so some messages are read or sent again.
namespace orderbase::kafka {

// One of librdkafka's settings. A name that starts with "consumer." or "producer." applies to
// that kind of client only.
struct Property {
  std::string name;
  std::string value;
  std::string source;  // where it was set; errors name this, since the value may be a secret
};

struct Cluster {
  std::string brokers;
  std::vector<Property> properties;
};

struct Options {
  Cluster cluster;
  std::string in_topic;  // either of these two may be empty
  std::string out_topic;
  std::string dead_letter_topic;
  OnConflict on_conflict = OnConflict::kError;
  std::optional<Timestamp> accept_loss;  // losses found up to this time no longer stop a partition
  std::optional<Timestamp> rewind;       // the intake goes back to that time, once
  Lifecycle lifecycle;
  std::size_t memory_bytes = std::size_t{64} << 20;
};

// What the connectors use of a store.
struct StoreAccess {
  static StoreAccess to(Store& store) {
    const bool is_sharded = store.database_of(0).has_value();
    return {store, store, store, store, store, is_sharded, is_sharded};
  }

  OrderWriter& writer;  // gets only creates with one `on_conflict`, and may block
  Meta& meta;
  OrderSource& source;
  const OrderReader& reader;
  PolicySource& policy;
  bool is_sharded = false;
  bool has_other_servers = false;
  // Returns once `reader` and `policy` show every acknowledged write, as a follower's may not.
  std::function<Result<>()> catch_up = [] { return Result<>(); };
};

struct Status {
  std::string_view direction;  // "in" or "out"
  std::string topic;
  std::optional<std::string> problem;         // why it makes no progress
  std::optional<std::uint64_t> lag_messages;  // in: of all partitions, on any server
  std::optional<Timestamp> lag_ms;            // out: the age of the oldest unsent change
  std::optional<std::string> publisher;       // out: the server that holds the lease
  // in: describes messages that Kafka has dropped, while that stops a partition or is recent
  std::optional<std::string> loss;
  // These count from the start of the process. Dead letters and shortened orders are set aside.
  std::uint64_t messages = 0;
  std::uint64_t set_aside = 0;
  std::optional<std::string> last_set_aside;
};

// A connector runs until it is stopped or destroyed, and waits for a broker or a store that is
// down. The store must outlive it.
class Connector {
 public:
  virtual ~Connector() = default;

  // Safe from any thread, and quick.
  virtual Status status() const = 0;
  // Saves its position, and gives up its lease.
  virtual void stop() = 0;
};

// Both fail only for a wrong setting.
Result<std::unique_ptr<Connector>> start_intake(const StoreAccess& store, const Options& options);
Result<std::unique_ptr<Connector>> start_publisher(const StoreAccess& store,
                                                   const Options& options);

}  // namespace orderbase::kafka
