#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "orders/lifecycle.h"
#include "store/store.h"

// Orders from one topic, and the change feed to another.
namespace orderbase::kafka {

// One of librdkafka's settings. A name that starts with "consumer." or "producer." is for that
// side.
struct Property {
  std::string name;
  std::string value;
  std::string source;  // for errors, which never show the value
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
  std::optional<Timestamp> accept_loss;  // losses that were found up to then stop no partition
  std::optional<Timestamp> rewind;       // the intake goes back to that time, once
  Lifecycle lifecycle;
  std::size_t memory_bytes = std::size_t{64} << 20;
};

struct Status {
  std::string_view direction;  // "in" or "out"
  std::string topic;
  std::optional<std::string> problem;         // why nothing moves
  std::optional<std::uint64_t> lag_messages;  // in: on all partitions, whoever reads them
  std::optional<Timestamp> lag_ms;            // out: the age of the oldest change that it may lack
  std::optional<std::string> publisher;       // out: the server whose turn it is
  // in: what Kafka has dropped, perhaps unread, while that stops a partition or is recent
  std::optional<std::string> loss;
  // These count from the start of the process. Set aside are dead letters and shortened orders.
  std::uint64_t messages = 0;
  std::uint64_t set_aside = 0;
  std::optional<std::string> last_set_aside;
};

// One direction, on threads of its own until it is destroyed. It waits for a broker or a store that
// is down, and the store must outlive it.
class Bridge {
 public:
  virtual ~Bridge() = default;

  // Safe from any thread, and quick.
  virtual Status status() const = 0;
};

// Both fail only for a wrong setting.
Result<std::unique_ptr<Bridge>> start_intake(Store& store, const Options& options);
Result<std::unique_ptr<Bridge>> start_publisher(Store& store, const Options& options);

}  // namespace orderbase::kafka
