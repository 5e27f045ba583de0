#include "kafka/consumer.h"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>
#include <librdkafka/rdkafka.h>

namespace orderbase::kafka {
namespace {

constexpr std::size_t kBatchMessages = 4'000;
constexpr int kAskingMs = 2'000;

using Partitions = std::unique_ptr<rd_kafka_topic_partition_list_t,
                                   decltype(&rd_kafka_topic_partition_list_destroy)>;

Partitions own(rd_kafka_topic_partition_list_t* list) {
  return {list, rd_kafka_topic_partition_list_destroy};
}

std::span<rd_kafka_topic_partition_t> elements_of(const Partitions& list) {
  return {list->elems, static_cast<std::size_t>(list->cnt)};
}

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

Result<std::unique_ptr<Consumer>> Consumer::open(const Cluster& cluster, std::string topic,
                                                 std::size_t memory_bytes) {
  // A fetch grows many times when it is unpacked, and each message has a few hundred bytes more.
  const std::size_t fetch_bytes = std::clamp<std::size_t>(memory_bytes / 128, 64 << 10, 2 << 20);
  Setup setup{.side = Setup::Side::kConsumer,
              .defaults = {{"group.id", "orderbase"},
                           {"auto.offset.reset", "earliest"},
                           {"auto.commit.interval.ms", "1000"},
                           {"session.timeout.ms", "10000"},
                           {"heartbeat.interval.ms", "1000"},
                           {"check.crcs", "true"},
                           {"fetch.wait.max.ms", "100"},
                           {"queued.max.messages.kbytes",
                            std::to_string(std::min<std::size_t>(memory_bytes / 4 >> 10, 65'536))},
                           {"queued.min.messages",
                            std::to_string(std::min<std::size_t>(memory_bytes / 2048, 100'000))}},
              .fixed = {{"enable.auto.commit", "true"},
                        {"enable.auto.offset.store", "false"},
                        {"enable.partition.eof", "false"}}};
  // They must fit each other, and librdkafka fits the one to the other that the user has given.
  const std::array sizes{"fetch.max.bytes", "message.max.bytes"};
  if (std::ranges::none_of(cluster.properties, [&](const Property& given) {
        return !given.name.starts_with("producer.") &&
               (given.name.ends_with(sizes[0]) || given.name.ends_with(sizes[1]));
      })) {
    for (const char* name : sizes) setup.defaults.emplace_back(name, std::to_string(fetch_bytes));
  }
  Handle handle = TRY(open_handle(cluster, setup));
  rd_kafka_poll_set_consumer(handle.get());
  const Partitions topics = own(rd_kafka_topic_partition_list_new(1));
  rd_kafka_topic_partition_list_add(topics.get(), topic.c_str(), RD_KAFKA_PARTITION_UA);
  if (const auto code = rd_kafka_subscribe(handle.get(), topics.get()))
    return invalid_parameter("--kafka-in", fmt::format("is refused: {}", rd_kafka_err2str(code)));
  return std::unique_ptr<Consumer>(
      new Consumer(std::move(handle), std::move(topic), 4 * fetch_bytes));
}

// Leaving commits the offsets, but a broker that is down must not hold up the server's stop.
Consumer::~Consumer() {
  rd_kafka_queue_t* queue = rd_kafka_queue_get_consumer(handle_.get());
  if (rd_kafka_error_t* refusal = rd_kafka_consumer_close_queue(handle_.get(), queue))
    rd_kafka_error_destroy(refusal);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(kAskingMs);
  while (rd_kafka_consumer_closed(handle_.get()) == 0 &&
         std::chrono::steady_clock::now() < deadline)
    static_cast<void>(take(std::chrono::milliseconds(10)));
  rd_kafka_queue_destroy(queue);
}

Result<std::vector<Incoming>> Consumer::take(std::chrono::milliseconds wait) {
  std::vector<Incoming> taken;
  for (std::size_t bytes = 0; taken.size() < kBatchMessages && bytes < batch_bytes_;) {
    rd_kafka_message_t* message =
        rd_kafka_consumer_poll(handle_.get(), taken.empty() ? static_cast<int>(wait.count()) : 0);
    if (message == nullptr) break;
    Incoming owner(message);
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
      bytes += message->len + message->key_len;
      taken.push_back(std::move(owner));
    } else if (taken.empty()) {
      return failure(rd_kafka_message_errstr(message));
    }
  }
  return taken;
}

void Consumer::mark_done(std::span<const Incoming> messages) {
  std::map<std::int32_t, std::int64_t> ends;
  for (const Incoming& message : messages) ends[message.partition()] = message.offset() + 1;
  const Partitions list = own(rd_kafka_topic_partition_list_new(0));
  for (const auto& [partition, end] : ends)
    rd_kafka_topic_partition_list_add(list.get(), topic_.c_str(), partition)->offset = end;
  // It refuses a partition that has gone to another member, who then reads these again.
  rd_kafka_offsets_store(handle_.get(), list.get());
}

bool Consumer::rewind() {
  rd_kafka_topic_partition_list_t* assigned = nullptr;
  if (rd_kafka_assignment(handle_.get(), &assigned) != RD_KAFKA_RESP_ERR_NO_ERROR) return false;
  const Partitions list = own(assigned);
  if (list->cnt == 0) return false;
  for (auto& partition : elements_of(list)) partition.offset = RD_KAFKA_OFFSET_BEGINNING;
  const std::shared_ptr<rd_kafka_error_t> refusal(
      rd_kafka_seek_partitions(handle_.get(), list.get(), kAskingMs), rd_kafka_error_destroy);
  return !refusal &&
         std::ranges::none_of(elements_of(list), [](const auto& one) { return one.err != 0; });
}

Result<Consumer::Survey> Consumer::survey() {
  rd_kafka_t* client = handle_.get();
  if (std::array<char, 256> why{}; rd_kafka_fatal_error(client, why.data(), why.size()) != 0)
    return failure(fmt::format("{}; restart the server", why.data()));
  const auto check = [this](rd_kafka_resp_err_t code) -> Result<> {
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return {};
    const bool is_silent = code == RD_KAFKA_RESP_ERR__TIMED_OUT ||
                           code == RD_KAFKA_RESP_ERR__TRANSPORT ||
                           code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
    return failure(is_silent ? "no broker answers" : rd_kafka_err2str(code));
  };
  const std::unique_ptr<rd_kafka_topic_t, decltype(&rd_kafka_topic_destroy)> topic(
      rd_kafka_topic_new(client, topic_.c_str(), nullptr), rd_kafka_topic_destroy);
  const rd_kafka_metadata_t* found = nullptr;
  TRY(check(rd_kafka_metadata(client, 0, topic.get(), &found, kAskingMs)));
  const std::shared_ptr<const rd_kafka_metadata_t> metadata(found, rd_kafka_metadata_destroy);
  if (metadata->topic_cnt == 0) return failure("the broker does not know it");
  TRY(check(metadata->topics->err));
  const Partitions done = own(rd_kafka_topic_partition_list_new(0));
  rd_kafka_topic_partition_list_add_range(done.get(), topic_.c_str(), 0,
                                          metadata->topics->partition_cnt - 1);
  const auto offsets_at = [&](std::int64_t place) -> Result<std::vector<std::int64_t>> {
    const Partitions list = own(rd_kafka_topic_partition_list_copy(done.get()));
    for (auto& partition : elements_of(list)) partition.offset = place;
    TRY(check(rd_kafka_offsets_for_times(client, list.get(), kAskingMs)));
    std::vector<std::int64_t> offsets(list->cnt);
    for (const auto& partition : elements_of(list)) {
      TRY(check(partition.err));
      offsets.at(partition.partition) = partition.offset;
    }
    return offsets;
  };
  const Timestamp now = system_time();
  const std::vector<std::int64_t> starts = TRY(offsets_at(RD_KAFKA_OFFSET_BEGINNING));
  const std::vector<std::int64_t> ends = TRY(offsets_at(RD_KAFKA_OFFSET_END));
  const std::vector<std::int64_t> since_last = TRY(offsets_at(surveyed_at_));
  std::vector<std::int64_t> landmarks = TRY(offsets_at(now));
  TRY(check(rd_kafka_committed(client, done.get(), kAskingMs)));

  Survey survey;
  for (const auto& partition : elements_of(done)) {
    const auto i = static_cast<std::size_t>(partition.partition);
    const auto or_end = [&](std::int64_t offset) { return offset < 0 ? ends[i] : offset; };
    survey.lag += std::max<std::int64_t>(ends[i] - std::max(starts[i], partition.offset), 0);
    if (i < landmarks_.size() && or_end(since_last[i]) < landmarks_[i])
      survey.was_made_again = true;
    landmarks[i] = std::min(or_end(landmarks[i]), ends[i]);
  }
  surveyed_at_ = now;
  landmarks_ = std::move(landmarks);
  return survey;
}

Error Consumer::failure(std::string_view reason) const {
  return {ErrorCode::kUnavailable, fmt::format("cannot read {}: {}", topic_, reason)};
}

}  // namespace orderbase::kafka
