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
struct Extent {
  std::int64_t start = 0;
  std::int64_t end = 0;  // exclusive
};

using Extents = std::map<std::int32_t, Extent>;

// No message before `offset` is from `time` or later. That stays true for as long as the partition
// is the same one, which librdkafka has no other way to tell.
struct Landmark {
  Timestamp time = 0;
  std::int64_t offset = 0;
};

using Landmarks = std::map<std::int32_t, Landmark>;

// As members of an object.
void write_landmark(json::Writer& out, const Landmark& landmark);
Result<Landmark> read_landmark(json::Value object);

struct GroupOffsets {
  Offsets offsets;
  bool are_copies = false;  // of a store's own, and not those of a member of the group
};

// Asks the brokers about one topic. Safe from any thread, and each call ends within seconds.
class Topic {
 public:
  static Result<Topic> open(const Cluster& cluster, Side side, std::string name);

  const std::string& group() const { return group_; }
  Result<std::string> cluster_id() const;

  // Of the partitions that have a leader.
  Result<Extents> extents() const;
  // Each partition's first offset from its time on, or else its end in `extents`.
  Result<Offsets> offsets_at(const Offsets& times, const Extents& extents) const;
  // The partitions whose landmark is no longer true, or that are gone.
  Result<std::vector<std::int32_t>> find_replaced(const Landmarks& landmarks,
                                                  const Extents& extents) const;

  // These two need the consumer's side.
  Result<GroupOffsets> group_offsets(const Extents& extents) const;
  Result<> copy_to_group(const Offsets& offsets) const;

 private:
  // Whether each partition has a leader.
  Result<std::map<std::int32_t, bool>> partitions() const;

  Handle handle_;
  std::string name_;
  std::string group_;
};

// Kafka's ListOffsets. An offset is negative where no message is from that time on.
Result<Offsets> list_offsets(const Handle& handle, const std::string& topic, const Offsets& times);

Error cannot_read(std::string_view topic, std::string_view reason);

}  // namespace orderbase::kafka
