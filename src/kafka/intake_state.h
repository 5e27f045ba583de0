#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kafka/topic.h"
#include "store/lease.h"
#include "store/meta.h"

// The intake's offsets, and which server reads which partition. They are kept in the Meta record
// "kafka-in/TOPIC", not in a consumer group. So a backup has the offsets that match its orders, and
// no other store shares them.
namespace orderbase::kafka {

// Messages that Kafka has dropped, perhaps before they were read.
struct Loss {
  Timestamp found_at = 0;
  std::string reason;
  bool stops = false;  // the partition is not read until the loss is accepted
};

struct PartitionState {
  std::string owner;      // the holder of the reading server's lease, or empty
  std::int64_t next = 0;  // each message before it has become an order or a dead letter
  // The offsets from `next` on that were refused, and so must never be decided again. Each keeps
  // its reason until its dead letter has been sent.
  std::map<std::int64_t, std::optional<Error>> refused;
  std::optional<Loss> loss;

  // These show whether the partition has been replaced since it was read.
  TimedOffset timed_offset;
  std::optional<std::int64_t> last_offset;
  std::uint64_t last_hash = 0;
  Timestamp latest_time = 0;  // of the messages that were read

  bool is_stopped() const { return loss && loss->stops; }
};

using PartitionStates = std::map<std::int32_t, PartitionState>;

struct IntakeState {
  std::vector<Lease> members;  // one for each server, sorted by holder
  PartitionStates partitions;
  std::string foreign_group;  // a consumer group that was found to have another store's offsets
  std::optional<Timestamp> rewound_to;

  Timestamp now = 0;  // the store's clock at the read
  std::uint64_t version = kMissingVersion;
};

Result<IntakeState> read_intake_state(Meta& meta, std::string_view topic);

// The partitions that this server reads. Partitions go round-robin to the servers that hold a
// lease, but a server takes one only after its owner has given it up or lost its lease. It is for
// one thread.
class Assignment {
 public:
  using Change = std::function<Result<>(IntakeState&)>;

  // With `is_only_server` it takes no lease, since no other server can open the store.
  Assignment(Meta& meta, std::string topic, bool is_only_server);

  // Drops unsaved changes, lets `prepare` change the record, and then gives up and takes partitions
  // to balance the servers.
  Result<> join(const Change& prepare);
  // Saves the partitions and renews the lease. Fails with kVersionConflict if they are no longer as
  // this server left them, and it must then join again.
  Result<> save();
  Result<> save_if_due();
  void leave();

  // The caller changes these, and then saves them.
  PartitionStates& partitions() { return partitions_; }
  // The whole record, as last saved.
  const IntakeState& saved() const { return saved_; }
  // False once joining again would change the assignment.
  bool is_balanced() const;

 private:
  Result<> update(const Change& change);
  void renew_membership(IntakeState& state) const;
  bool is_assigned_to_us(const IntakeState& state, std::int32_t partition) const;

  Meta& meta_;
  std::string topic_;
  bool is_only_server_;
  std::string holder_ = unique_lease_holder();
  PartitionStates partitions_;
  IntakeState saved_;
  std::chrono::steady_clock::time_point saved_at_;
};

}  // namespace orderbase::kafka
