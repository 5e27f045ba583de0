#include "kafka/consumer.h"

#include <algorithm>
#include <array>

#include <librdkafka/rdkafka.h>

#include "base/threads.h"

namespace orderbase::kafka {
namespace {

constexpr std::size_t kBatchMessages = 4'000;

std::optional<std::string_view> bytes_at(const void* start, std::size_t size) {
  if (start == nullptr) return std::nullopt;
  return std::string_view(static_cast<const char*>(start), size);
}

}  // namespace

Incoming::Incoming(rd_kafka_message_s* message) : message_(message, rd_kafka_message_destroy) {}

std::int32_t Incoming::partition() const {
  return message_->partition;
}

std::int64_t Incoming::offset() const {
  return message_->offset;
}

std::int64_t Incoming::timestamp() const {
  return rd_kafka_message_timestamp(message_.get(), nullptr);
}

std::optional<std::string_view> Incoming::key() const {
  return bytes_at(message_->key, message_->key_len);
}

std::optional<std::string_view> Incoming::value() const {
  return bytes_at(message_->payload, message_->len);
}

Properties Incoming::headers() const {
  Properties found;
  rd_kafka_headers_t* all = nullptr;
  if (rd_kafka_message_headers(message_.get(), &all) != RD_KAFKA_RESP_ERR_NO_ERROR) return found;
  const char* name = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  while (rd_kafka_header_get_all(all, found.size(), &name, &value, &size) == 0)
    found.emplace_back(name, bytes_at(value, size).value_or(""));
  return found;
}

Result<std::unique_ptr<Consumer>> Consumer::open(const Cluster& cluster, ClientRole settings,
                                                 std::string topic, const Offsets& from,
                                                 std::size_t memory_bytes) {
  // A fetch is many times larger once decompressed, and librdkafka adds a few hundred bytes to
  // each message.
  const std::size_t fetch_bytes = std::clamp<std::size_t>(memory_bytes / 128, 64 << 10, 2 << 20);
  ClientConfig config{
      .type = ClientRole::kConsumer,
      .settings = settings,
      .defaults = {{"check.crcs", "true"},
                   {"fetch.wait.max.ms", "100"},
                   {"queued.max.messages.kbytes",
                    std::to_string(std::min<std::size_t>(memory_bytes / 4 >> 10, 65'536))},
                   {"queued.min.messages",
                    std::to_string(std::min<std::size_t>(memory_bytes / 2048, 100'000))}},
      .fixed = {{"enable.auto.offset.store", "false"}, {"enable.partition.eof", "true"}},
      // A reset would skip messages. The user's value only says where a new store begins.
      .finish = [](rd_kafka_conf_t* conf) {
        rd_kafka_conf_set(conf, "auto.offset.reset", "error", nullptr, 0);
      }};
  // These two must be consistent. If the user has set one, librdkafka adjusts the other.
  const std::array sizes{"fetch.max.bytes", "message.max.bytes"};
  if (!given_setting(cluster, settings, sizes[0]) && !given_setting(cluster, settings, sizes[1]))
    for (const char* name : sizes) config.defaults.emplace_back(name, std::to_string(fetch_bytes));
  Handle handle = TRY(open_handle(cluster, config));

  std::unique_ptr<Consumer> consumer(
      new Consumer(std::move(handle), std::move(topic), 4 * fetch_bytes));
  for (const auto& [partition, offset] : from) {
    if (!consumer->topic_ || rd_kafka_consume_start_queue(consumer->topic_.get(), partition, offset,
                                                          consumer->queue_.get()) != 0)
      return cannot_read(consumer->name_, rd_kafka_err2str(rd_kafka_last_error()));
    consumer->partitions_.push_back(partition);
  }
  consumer->waker_ = std::jthread(std::bind_front(&Consumer::keep_fetching, consumer.get()));
  return consumer;
}

Consumer::Consumer(Handle handle, std::string topic, std::size_t batch_bytes)
    : handle_(std::move(handle)),
      name_(std::move(topic)),
      batch_bytes_(batch_bytes),
      queue_(rd_kafka_queue_new(handle_.get()), rd_kafka_queue_destroy) {
  if (rd_kafka_topic_t* opened = rd_kafka_topic_new(handle_.get(), name_.c_str(), nullptr))
    topic_.reset(opened, rd_kafka_topic_destroy);
}

Consumer::~Consumer() {
  waker_ = {};
  for (const std::int32_t partition : partitions_) rd_kafka_consume_stop(topic_.get(), partition);
}

Result<Consumer::Polled> Consumer::poll(std::chrono::milliseconds wait) {
  rd_kafka_poll(handle_.get(), 0);  // or its reports of errors would pile up
  Polled polled;
  const auto is_empty = [&polled] { return polled.messages.empty() && polled.ends.empty(); };
  for (std::size_t bytes = 0; !failure_;) {
    if (polled.messages.size() == kBatchMessages || bytes >= batch_bytes_) {
      has_backlog_ = true;
      break;
    }
    rd_kafka_message_t* message =
        rd_kafka_consume_queue(queue_.get(), is_empty() ? static_cast<int>(wait.count()) : 0);
    if (message == nullptr) break;
    Incoming owner(message);
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
      bytes += message->len + message->key_len;
      polled.messages.push_back(std::move(owner));
    } else if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      polled.ends[message->partition] = message->offset;
    } else {
      failure_ = cannot_read(name_, rd_kafka_message_errstr(message));
      if (message->err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
        failure_->code = ErrorCode::kForbidden;
    }
  }
  if (failure_ && is_empty()) return *failure_;
  return polled;
}

// Before version 2.2, librdkafka sleeps for a second once its queue is full, unless a request wakes
// it.
void Consumer::keep_fetching(const std::stop_token& stop) {
  Offsets latest;
  for (const std::int32_t partition : partitions_) latest[partition] = RD_KAFKA_OFFSET_END;
  while (pause_for(std::chrono::milliseconds(50), stop))
    if (has_backlog_.exchange(false)) static_cast<void>(list_offsets(handle_, name_, latest));
}

}  // namespace orderbase::kafka
