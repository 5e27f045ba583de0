#include "kafka/producer.h"

#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/core.h>
#include <librdkafka/rdkafka.h>

namespace orderbase::kafka {
namespace {

constexpr int kFlushMs = 100;

Result<Handle> open_producer_handle(const Cluster& cluster) {
  const auto store_result = [](rd_kafka_t*, const rd_kafka_message_t* message, void*) {
    *static_cast<int*>(message->_private) = message->err;
  };
  return open_handle(
      cluster,
      {.type = ClientRole::kProducer,
       .settings = ClientRole::kProducer,
       .defaults = {{"enable.idempotence", "true"},
                    {"compression.type", "lz4"},
                    {"partitioner", "murmur2_random"},              // the same as Java's
                    {"message.max.bytes", "16777216"},              // the topic's limit decides
                    {"topic.metadata.propagation.max.ms", "5000"},  // reports a missing topic
                    {"message.timeout.ms", "10000"}},
       .fixed = {{"acks", "all"},
                 {"request.required.acks", "all"},
                 {"transactional.id", ""},
                 {"delivery.report.only.error", "false"}},
       .finish = [=](rd_kafka_conf_t* conf) { rd_kafka_conf_set_dr_msg_cb(conf, store_result); }});
}

rd_kafka_resp_err_t enqueue(rd_kafka_t* client, const std::string& topic, const Outgoing& message,
                            int& result) {
  rd_kafka_headers_t* headers =
      message.headers.empty() ? nullptr : rd_kafka_headers_new(message.headers.size());
  for (const auto& [name, value] : message.headers)
    rd_kafka_header_add(headers, name.data(), std::ssize(name), value.data(), std::ssize(value));
  const auto& [key, value] = std::tie(message.key, message.value);
  const rd_kafka_resp_err_t refusal = rd_kafka_producev(
      client, RD_KAFKA_VTYPE_TOPIC, topic.c_str(),  //
      RD_KAFKA_VTYPE_KEY, key ? key->data() : nullptr, key ? key->size() : 0, RD_KAFKA_VTYPE_VALUE,
      value ? value->data() : nullptr, value ? value->size() : 0, RD_KAFKA_VTYPE_HEADERS, headers,
      RD_KAFKA_VTYPE_OPAQUE, &result, RD_KAFKA_VTYPE_END);
  if (refusal != RD_KAFKA_RESP_ERR_NO_ERROR && headers != nullptr)
    rd_kafka_headers_destroy(headers);
  return refusal;
}

bool is_too_large(int result) {
  return result == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
         result == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE;
}

Error cannot_send(std::string_view topic, int result) {
  const char* reason = result == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT
                           ? "no broker has taken the messages in time"
                           : rd_kafka_err2str(static_cast<rd_kafka_resp_err_t>(result));
  return {ErrorCode::kUnavailable, fmt::format("cannot send to {}: {}", topic, reason)};
}

}  // namespace

Result<Producer> Producer::open(const Cluster& cluster, std::string topic) {
  Producer producer;
  producer.cluster_ = cluster;
  producer.topic_ = std::move(topic);
  producer.handle_ = TRY(open_producer_handle(cluster));
  return producer;
}

Result<> Producer::send(std::span<Outgoing> messages, const Hooks& hooks) {
  if (!handle_) handle_ = TRY(open_producer_handle(cluster_));
  std::vector<std::size_t> all(messages.size());
  std::iota(all.begin(), all.end(), 0);
  Result<> sent = send_some(messages, all, hooks);
  if (!sent) handle_.reset();  // some errors leave an idempotent producer unusable
  return sent;
}

// A broker refuses a whole batch that is too large, so only halving finds the message at fault.
Result<> Producer::send_some(std::span<Outgoing> messages, Indexes chosen, const Hooks& hooks) {
  if (chosen.empty()) return {};
  const std::vector<int> results = TRY(attempt(messages, chosen, hooks));
  std::vector<std::size_t> again;
  std::set<std::string_view> resent_keys;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const std::optional<std::string>& key = messages[chosen[i]].key;
    if (results[i] != 0 && !is_too_large(results[i])) return cannot_send(topic_, results[i]);
    if (results[i] != 0 && key) resent_keys.insert(*key);
    if (results[i] != 0 || (key && resent_keys.contains(*key))) again.push_back(chosen[i]);
  }
  if (chosen.size() == 1 && !again.empty() && !hooks.shorten(chosen[0], messages[chosen[0]]))
    return cannot_send(topic_, results[0]);
  TRY(send_some(messages, Indexes(again).first(again.size() / 2), hooks));
  return send_some(messages, Indexes(again).subspan(again.size() / 2), hooks);
}

Result<std::vector<int>> Producer::attempt(std::span<const Outgoing> messages, Indexes chosen,
                                           const Hooks& hooks) {
  std::vector<int> results(chosen.size(), RD_KAFKA_RESP_ERR__IN_PROGRESS);
  const auto flush = [this, &hooks]() -> Result<> {
    while (rd_kafka_flush(handle_.get(), kFlushMs) != RD_KAFKA_RESP_ERR_NO_ERROR) {
      if (Result<> may_continue = hooks.on_wait(); !may_continue) {
        handle_.reset();  // now, because its queued messages point into `results`
        return may_continue;
      }
    }
    return {};
  };
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const auto offer = [&] {
      return enqueue(handle_.get(), topic_, messages[chosen[i]], results[i]);
    };
    rd_kafka_resp_err_t refusal = offer();
    if (refusal == RD_KAFKA_RESP_ERR__QUEUE_FULL) {
      TRY(flush());
      refusal = offer();
    }
    if (refusal != RD_KAFKA_RESP_ERR_NO_ERROR) results[i] = refusal;
  }
  TRY(flush());
  return results;
}

}  // namespace orderbase::kafka
