#pragma once

#include <cstddef>
#include <cstdint>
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

// A connector runs until it is destroyed, and waits for a broker or a store that is down. The store
// must outlive it.
class Connector {
 public:
  virtual ~Connector() = default;

  // Safe from any thread, and quick.
  virtual Status status() const = 0;
};

// Both fail only for a wrong setting.
Result<std::unique_ptr<Connector>> start_intake(Store& store, const Options& options);
Result<std::unique_ptr<Connector>> start_publisher(Store& store, const Options& options);

}  // namespace orderbase::kafka
