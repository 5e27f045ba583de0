#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kafka/handle.h"

struct rd_kafka_message_s;

namespace orderbase::kafka {

// It must not outlive its consumer.
class Incoming {
 public:
  explicit Incoming(rd_kafka_message_s* message);

  std::int32_t partition() const;
  std::int64_t offset() const;
  std::int64_t timestamp() const;
  std::optional<std::string_view> key() const;
  std::optional<std::string_view> value() const;
  Properties headers() const;

 private:
  std::unique_ptr<rd_kafka_message_s, void (*)(rd_kafka_message_s*)> message_;
};

// A member of a consumer group, on one topic. It leaves the group when it is destroyed.
class Consumer {
 public:
  static Result<std::unique_ptr<Consumer>> open(const Cluster& cluster, std::string topic,
                                                std::size_t memory_bytes);
  ~Consumer();

  // Waits so long for the first message, and adds those that are at hand.
  Result<std::vector<Incoming>> take(std::chrono::milliseconds wait);
  // Lets the group's offsets move past these, which they do within a second. All that were taken
  // before them must be done with too.
  void mark_done(std::span<const Incoming> messages);

  // Goes back to the start of its partitions. False if it has none yet, or could not.
  bool rewind();

  struct Survey {
    std::uint64_t lag = 0;        // messages past the group's offsets, on all partitions
    bool was_made_again = false;  // since the last survey, so that its place means nothing now
  };
  // Asks the brokers. For one thread, which need not be that of the other methods.
  Result<Survey> survey();

 private:
  Consumer(Handle handle, std::string topic, std::size_t batch_bytes)
      : handle_(std::move(handle)), topic_(std::move(topic)), batch_bytes_(batch_bytes) {}

  Error failure(std::string_view reason) const;

  Handle handle_;
  std::string topic_;
  std::size_t batch_bytes_;
  // Each partition's first offset from that time on, or else its end. It never falls in one topic.
  Timestamp surveyed_at_ = 0;
  std::vector<std::int64_t> landmarks_;
};

}  // namespace orderbase::kafka
