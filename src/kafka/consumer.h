#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "kafka/topic.h"

struct rd_kafka_message_s;
struct rd_kafka_queue_s;
struct rd_kafka_topic_s;

namespace orderbase::kafka {

// A received message. It must not outlive its consumer.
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

// Reads partitions of one topic from given offsets, in no consumer group. For one thread.
class Consumer {
 public:
  struct Polled {
    std::vector<Incoming> messages;
    // The end offset of each partition whose end was reached. It lies further than the last
    // message's successor if a transaction's marker follows that message.
    Offsets ends;
  };

  static Result<std::unique_ptr<Consumer>> open(const Cluster& cluster, ClientRole settings,
                                                std::string topic, const Offsets& from,
                                                std::size_t memory_bytes);
  ~Consumer();

  // Waits up to `wait` for the first message, and adds those that have been fetched already. It
  // never skips: an offset that the partition lacks is an error, and every later call repeats an
  // error. Fails with kForbidden if the client may not read the topic.
  Result<Polled> poll(std::chrono::milliseconds wait);

 private:
  Consumer(Handle handle, std::string topic, std::size_t batch_bytes);

  void keep_fetching(const std::stop_token& stop);

  Handle handle_;
  std::string name_;
  std::size_t batch_bytes_;
  std::shared_ptr<rd_kafka_topic_s> topic_;
  std::shared_ptr<rd_kafka_queue_s> queue_;
  std::vector<std::int32_t> partitions_;
  std::optional<Error> failure_;
  std::atomic<bool> has_backlog_ = false;
  std::jthread waker_;
};

}  // namespace orderbase::kafka
