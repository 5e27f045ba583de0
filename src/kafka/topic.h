#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "json/value.h"
#include "json/writer.h"
#include "kafka/handle.h"

namespace orderbase::kafka {

// An offset, or a time, for each of some partitions.
using Offsets = std::map<std::int32_t, std::int64_t>;

// The offsets that a partition still has.
struct OffsetRange {
  std::int64_t start = 0;
  std::int64_t end = 0;  // exclusive
};

using OffsetRanges = std::map<std::int32_t, OffsetRange>;

// Records that every message before `offset` is older than `time`. This stays true until the topic
// is deleted and created again, or the partition is truncated. librdkafka shows no topic ids, so
// checking it is how we detect either.
struct TimedOffset {
  Timestamp time = 0;
  std::int64_t offset = 0;
};

using TimedOffsets = std::map<std::int32_t, TimedOffset>;

// It is stored as the member "timed_offset" of a partition's JSON object.
void write_timed_offset(json::Writer& out, const TimedOffset& timed_offset);
Result<TimedOffset> read_timed_offset(json::Value object);

struct GroupOffsets {
  Offsets offsets;
  bool are_copies = false;  // copy_to_group() wrote them, and not a member of the group
};

// Asks the brokers about one topic. Safe from any thread, and each call ends within seconds.
class Topic {
 public:
  static Result<Topic> open(const Cluster& cluster, ClientRole role, std::string name);

  const std::string& group() const { return group_; }
  Result<std::string> cluster_id() const;

  // Leaves out the partitions that have no leader.
  Result<OffsetRanges> ranges() const;
  // Returns each partition's first offset at or after its time, or else its end in `ranges`.
  Result<Offsets> offsets_at(const Offsets& times, const OffsetRanges& ranges) const;
  // Returns the partitions that are gone, or whose timed offset is no longer true.
  Result<std::vector<std::int32_t>> find_replaced(const TimedOffsets& timed_offsets,
                                                  const OffsetRanges& ranges) const;

  // These two need a topic that was opened as a consumer.
  Result<GroupOffsets> group_offsets(const OffsetRanges& ranges) const;
  Result<> copy_to_group(const Offsets& offsets) const;

 private:
  // Whether each partition has a leader.
  Result<std::map<std::int32_t, bool>> partitions() const;

  Handle handle_;
  std::string name_;
  std::string group_;
};

// Kafka's ListOffsets. An offset is negative if no message is at or after that time.
Result<Offsets> list_offsets(const Handle& handle, const std::string& topic, const Offsets& times);

Error cannot_read(std::string_view topic, std::string_view reason);

}  // namespace orderbase::kafka
