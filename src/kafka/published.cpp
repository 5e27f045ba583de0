#include "kafka/published.h"

#include "base/text.h"
#include "json/members.h"
#include "kafka/consumer.h"

namespace orderbase::kafka {
namespace {

Result<bool> store_has(const OrderReader& store, const Incoming& message, Timestamp epoch) {
  std::optional<std::uint64_t> its_epoch;
  for (const auto& [name, value] : message.headers())
    if (name == kEpochHeader) its_epoch = parse_unsigned(value);
  // What readers ignore, or we did not write, says nothing.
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
  // The store may have made another version of that number since.
  const Version& stored = order->history[*version - 1];
  const auto agrees = [&](std::string_view key, std::string_view text) {
    const std::optional<json::Value> published = document->root().find(key);
    return !published || published->text() == text;
  };
  return agrees("updated_at", format_time(stored.at)) && agrees("status", stored.status) &&
         agrees("settled", stored.settled.to_string());
}

}  // namespace

Result<bool> store_has_published(const OrderReader& store, const Options& options,
                                 const Place& place, const Extents& extents,
                                 const std::function<Result<>()>& on_wait) {
  if (place.cluster_id.empty()) return true;
  Offsets unread;
  for (const auto& [number, extent] : extents) {
    const auto landmark = place.landmarks.find(number);
    const std::int64_t first = landmark == place.landmarks.end() ? 0 : landmark->second.offset;
    if (first < extent.start) return false;
    if (first < extent.end) unread[number] = first;
  }
  if (unread.empty()) return true;

  const auto consumer = TRY(Consumer::open(options.cluster, Side::kProducer, options.out_topic,
                                           unread, options.memory_bytes / 4));
  while (!unread.empty()) {
    TRY(on_wait());
    const Result<Consumer::Taken> taken = consumer->take(std::chrono::milliseconds(100));
    if (!taken && taken.error().code == ErrorCode::kForbidden) return false;
    if (!taken) return taken.error();
    for (const Incoming& message : taken->messages) {
      TRY(on_wait());
      if (!TRY(store_has(store, message, place.epoch))) return false;
    }
    for (const auto& [number, end] : taken->ends) unread.erase(number);
  }
  return true;
}

}  // namespace orderbase::kafka
