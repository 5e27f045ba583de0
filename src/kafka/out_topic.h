#pragma once

#include <functional>
#include <string>

#include "json/writer.h"
#include "kafka/connector.h"
#include "kafka/topic.h"
#include "store/meta.h"

// What the publisher stores about its topic, and the check that the topic is not ahead of the
// store.
namespace orderbase::kafka {

inline constexpr const char* kEpochHeader = "orderbase.epoch";

// It is saved together with the feed's cursor.
struct OutTopicState {
  Timestamp epoch = 0;  // rises each time that the feed is published from its start
  // These identify the topic, and say where it ended. Both are empty until the brokers are asked.
  std::string cluster_id;
  TimedOffsets timed_offsets;
};

void write_out_topic_state(json::Writer& out, const OutTopicState& state);
Result<OutTopicState> read_out_topic_state(const MetaRecord& record);

// Returns whether the store has every order version that the topic got after the timed offsets. It
// also returns false if those messages are gone or may not be read. It calls `on_wait` often, and
// an error from that ends the check.
Result<bool> store_has_published(const StoreAccess& store, const Options& options,
                                 const OutTopicState& state, const OffsetRanges& ranges,
                                 const std::function<Result<>()>& on_wait);

}  // namespace orderbase::kafka
