#include "kafka/topic.h"

#include <algorithm>
#include <cstring>
#include <span>

#include <fmt/core.h>
#include <librdkafka/rdkafka.h>

#include "json/fields.h"

namespace orderbase::kafka {
namespace {

constexpr int kRequestTimeoutMs = 2'000;
constexpr const char* kDefaultGroup = "orderbase";
constexpr const char* kCopyMark = "orderbase-copy";

using PartitionList = std::unique_ptr<rd_kafka_topic_partition_list_t,
                                      decltype(&rd_kafka_topic_partition_list_destroy)>;

PartitionList list_of(const std::string& topic, const Offsets& offsets) {
  PartitionList list(rd_kafka_topic_partition_list_new(0), rd_kafka_topic_partition_list_destroy);
  for (const auto& [partition, offset] : offsets)
    rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), partition)->offset = offset;
  return list;
}

std::span<rd_kafka_topic_partition_t> elements_of(const PartitionList& list) {
  return {list->elems, static_cast<std::size_t>(list->cnt)};
}

Offsets for_each_partition(const OffsetRanges& ranges, std::int64_t value) {
  Offsets offsets;
  for (const auto& [partition, range] : ranges) offsets[partition] = value;
  return offsets;
}

Result<> check_reply(std::string_view topic, rd_kafka_resp_err_t code) {
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return {};
  const bool is_silent = code == RD_KAFKA_RESP_ERR__TIMED_OUT ||
                         code == RD_KAFKA_RESP_ERR__TRANSPORT ||
                         code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
  return cannot_read(topic, is_silent ? "no broker answers" : rd_kafka_err2str(code));
}

}  // namespace

void write_timed_offset(json::Writer& out, const TimedOffset& timed_offset) {
  out.key("timed_offset").begin_object().key("time").number(timed_offset.time);
  out.key("offset").number(timed_offset.offset).end_object();
}

Result<TimedOffset> read_timed_offset(json::Value object) {
  const json::Value stored = TRY(json::member(object, "timed_offset"));
  const auto time = static_cast<Timestamp>(TRY(json::count_member(stored, "time")));
  const auto offset = static_cast<std::int64_t>(TRY(json::count_member(stored, "offset")));
  return TimedOffset{time, offset};
}

Result<Topic> Topic::open(const Cluster& cluster, ClientRole role, std::string name) {
  Topic topic;
  topic.name_ = std::move(name);
  topic.group_ = given_setting(cluster, role, "group.id").value_or(kDefaultGroup);
  ClientConfig config{.type = role, .settings = role};
  // Shutdown waits for session.timeout.ms if no broker answers a commit, so it is kept short.
  if (role == ClientRole::kConsumer)
    config.defaults = {{"group.id", kDefaultGroup}, {"session.timeout.ms", "2000"}};
  topic.handle_ = TRY(open_handle(cluster, config));
  return topic;
}

Result<std::string> Topic::cluster_id() const {
  char* found = rd_kafka_clusterid(handle_.get(), kRequestTimeoutMs);
  if (found == nullptr) return cannot_read(name_, "no broker gives the cluster's id");
  std::string id = found;
  rd_kafka_mem_free(handle_.get(), found);
  return id;
}

Result<std::map<std::int32_t, bool>> Topic::partitions() const {
  rd_kafka_poll(handle_.get(), 0);  // or its reports of errors would pile up
  const std::unique_ptr<rd_kafka_topic_t, decltype(&rd_kafka_topic_destroy)> topic(
      rd_kafka_topic_new(handle_.get(), name_.c_str(), nullptr), rd_kafka_topic_destroy);
  if (!topic) return cannot_read(name_, rd_kafka_err2str(rd_kafka_last_error()));
  const rd_kafka_metadata_t* found = nullptr;
  TRY(check_reply(name_,
                  rd_kafka_metadata(handle_.get(), 0, topic.get(), &found, kRequestTimeoutMs)));
  const std::shared_ptr<const rd_kafka_metadata_t> metadata(found, rd_kafka_metadata_destroy);
  if (metadata->topic_cnt == 0) return cannot_read(name_, "the broker does not know it");
  TRY(check_reply(name_, metadata->topics->err));
  std::map<std::int32_t, bool> partitions;
  for (const auto& partition :
       std::span(metadata->topics->partitions, metadata->topics->partition_cnt))
    partitions[partition.id] = partition.leader >= 0;
  return partitions;
}

Result<OffsetRanges> Topic::ranges() const {
  OffsetRanges ranges;
  for (const auto& [partition, has_leader] : TRY(partitions()))
    if (has_leader) ranges[partition] = {};
  if (ranges.empty()) return cannot_read(name_, "no partition has a leader");
  const Offsets starts =
      TRY(list_offsets(handle_, name_, for_each_partition(ranges, RD_KAFKA_OFFSET_BEGINNING)));
  const Offsets ends =
      TRY(list_offsets(handle_, name_, for_each_partition(ranges, RD_KAFKA_OFFSET_END)));
  for (auto& [partition, range] : ranges) {
    range = {starts.at(partition), ends.at(partition)};
    if (range.start < 0 || range.end < 0) return cannot_read(name_, "no broker gives its offsets");
  }
  return ranges;
}

Result<Offsets> Topic::offsets_at(const Offsets& times, const OffsetRanges& ranges) const {
  Offsets offsets = TRY(list_offsets(handle_, name_, times));
  for (auto& [partition, offset] : offsets) {
    const std::int64_t end = ranges.at(partition).end;
    offset = offset < 0 ? end : std::min(offset, end);
  }
  return offsets;
}

Result<std::vector<std::int32_t>> Topic::find_replaced(const TimedOffsets& timed_offsets,
                                                       const OffsetRanges& ranges) const {
  std::vector<std::int32_t> replaced;
  Offsets times;
  for (const auto& [partition, timed_offset] : timed_offsets) {
    if (timed_offset.offset == 0) continue;
    if (ranges.contains(partition)) {
      times[partition] = timed_offset.time;
    } else if (!TRY(partitions()).contains(partition)) {
      replaced.push_back(partition);
    }
  }
  const Offsets offsets = TRY(offsets_at(times, ranges));
  for (const auto& [partition, offset] : offsets)
    if (offset < timed_offsets.at(partition).offset) replaced.push_back(partition);
  return replaced;
}

Result<GroupOffsets> Topic::group_offsets(const OffsetRanges& ranges) const {
  const PartitionList list = list_of(name_, for_each_partition(ranges, RD_KAFKA_OFFSET_INVALID));
  const std::string subject = fmt::format("the offsets of the group {}", group_);
  TRY(check_reply(subject, rd_kafka_committed(handle_.get(), list.get(), kRequestTimeoutMs)));
  GroupOffsets group;
  for (const auto& partition : elements_of(list)) {
    TRY(check_reply(subject, partition.err));
    if (partition.offset < 0) continue;
    group.offsets[partition.partition] = partition.offset;
    if (std::string_view(static_cast<const char*>(partition.metadata), partition.metadata_size) ==
        kCopyMark)
      group.are_copies = true;
  }
  return group;
}

Result<> Topic::copy_to_group(const Offsets& offsets) const {
  const PartitionList list = list_of(name_, offsets);
  for (auto& partition : elements_of(list)) {
    partition.metadata = strdup(kCopyMark);  // the list frees it
    partition.metadata_size = std::strlen(kCopyMark);
  }
  // rd_kafka_commit() has no time limit, so the reply is awaited on a queue.
  const std::shared_ptr<rd_kafka_queue_t> replies(rd_kafka_queue_new(handle_.get()),
                                                  rd_kafka_queue_destroy);
  rd_kafka_resp_err_t code =
      rd_kafka_commit_queue(handle_.get(), list.get(), replies.get(), nullptr, nullptr);
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
    const std::shared_ptr<rd_kafka_event_t> reply(
        rd_kafka_queue_poll(replies.get(), kRequestTimeoutMs), rd_kafka_event_destroy);
    code = reply ? rd_kafka_event_error(reply.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT;
  }
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return {};
  return Error{ErrorCode::kUnavailable, fmt::format("cannot copy the offsets to the group {}: {}",
                                                    group_, rd_kafka_err2str(code))};
}

Result<Offsets> list_offsets(const Handle& handle, const std::string& topic, const Offsets& times) {
  Offsets offsets;
  if (times.empty()) return offsets;
  const PartitionList list = list_of(topic, times);
  TRY(check_reply(topic, rd_kafka_offsets_for_times(handle.get(), list.get(), kRequestTimeoutMs)));
  for (const auto& partition : elements_of(list)) {
    TRY(check_reply(topic, partition.err));
    offsets[partition.partition] = partition.offset;
  }
  return offsets;
}

Error cannot_read(std::string_view topic, std::string_view reason) {
  return {ErrorCode::kUnavailable, fmt::format("cannot read {}: {}", topic, reason)};
}

}  // namespace orderbase::kafka
