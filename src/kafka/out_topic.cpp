#include "kafka/out_topic.h"

#include "base/text.h"
#include "json/fields.h"
#include "kafka/consumer.h"

namespace orderbase::kafka {
namespace {

// Whether the last version of a published order is an expiry. The shortest form has no history.
bool ends_in_expiry(json::Value order) {
  json::Value last = order;
  if (const std::optional<json::Value> history = order.find("history")) {
    for (const json::Value version : *history) last = version;
  }
  return last.find("expired").has_value();
}

Result<bool> store_has(const OrderReader& store, const Incoming& message, Timestamp epoch) {
  std::optional<std::uint64_t> its_epoch;
  for (const auto& [name, value] : message.headers())
    if (name == kEpochHeader) its_epoch = parse_unsigned(value);
  // Readers ignore a message with a lower epoch or none. A higher one shows a restored store.
  if (its_epoch != static_cast<std::uint64_t>(epoch))
    return its_epoch < static_cast<std::uint64_t>(epoch);
  const Result<json::Document> document = json::Document::parse(message.value().value_or(""));
  if (!document) return true;
  const Result<std::uint64_t> id = json::count_member(document->root(), "id");
  const Result<std::uint64_t> version = json::count_member(document->root(), "version");
  if (!id || !version || *version == 0) return true;

  const Result<Order> order = store.get(*id);
  if (!order && order.error().code != ErrorCode::kNotFound) return order.error();
  if (!order || order->version() < *version) return false;
  const Version& stored = order->history[*version - 1];
  // Another version may supersede an expiry, but never the other way round.
  if (stored.expired != ends_in_expiry(document->root())) return !stored.expired;
  // A restored store may have written a different version with the same number.
  const auto agrees = [&](std::string_view key, std::string_view text) {
    const std::optional<json::Value> published = document->root().find(key);
    return !published || published->text() == text;
  };
  return agrees("updated_at", format_time(stored.at)) && agrees("status", stored.status) &&
         agrees("settled", stored.settled.to_string());
}

}  // namespace

void write_out_topic_state(json::Writer& out, const OutTopicState& state) {
  out.key("epoch").number(state.epoch).key("cluster_id").string(as_utf8(state.cluster_id));
  out.key("partitions").begin_array();
  for (const auto& [number, timed_offset] : state.timed_offsets) {
    write_timed_offset(out.begin_object().key("partition").number(number), timed_offset);
    out.end_object();
  }
  out.end_array();
}

Result<OutTopicState> read_out_topic_state(const MetaRecord& record) {
  OutTopicState state;
  if (!record.document || record.format == 1) return state;  // format 1 has none of it
  const json::Value root = record.document->root();
  state.epoch = static_cast<Timestamp>(TRY(json::count_member(root, "epoch")));
  state.cluster_id = TRY(json::text_member(root, "cluster_id"));
  for (const json::Value partition : TRY(json::member(root, "partitions"))) {
    const auto number = static_cast<std::int32_t>(TRY(json::count_member(partition, "partition")));
    state.timed_offsets[number] = TRY(read_timed_offset(partition));
  }
  return state;
}

Result<bool> store_has_published(const StoreAccess& store, const Options& options,
                                 const OutTopicState& state, const OffsetRanges& ranges,
                                 const std::function<Result<>()>& on_wait) {
  if (state.cluster_id.empty()) return true;
  Offsets unread;
  for (const auto& [number, range] : ranges) {
    const auto timed_offset = state.timed_offsets.find(number);
    const std::int64_t first =
        timed_offset == state.timed_offsets.end() ? 0 : timed_offset->second.offset;
    if (first < range.start) return false;
    if (first < range.end) unread[number] = first;
  }
  if (unread.empty()) return true;

  const auto consumer = TRY(Consumer::open(options.cluster, ClientRole::kProducer,
                                           options.out_topic, unread, options.memory_bytes / 4));
  while (!unread.empty()) {
    TRY(on_wait());
    const Result<Consumer::Polled> polled = consumer->poll(std::chrono::milliseconds(100));
    if (!polled && polled.error().code == ErrorCode::kForbidden) return false;
    if (!polled) return polled.error();
    TRY(store.catch_up());
    for (const Incoming& message : polled->messages) {
      TRY(on_wait());
      if (!TRY(store_has(store.reader, message, state.epoch))) return false;
    }
    for (const auto& [number, end] : polled->ends) unread.erase(number);
  }
  return true;
}

}  // namespace orderbase::kafka
