#include "kafka/messages.h"

#include <fmt/core.h>

#include "base/text.h"
#include "orders/command_json.h"

namespace orderbase::kafka {
namespace {

// The key for a message that has none, because a compacted topic refuses those.
std::string origin_of(const Incoming& message) {
  return fmt::format("{}-{}", message.partition(), message.offset());
}

}  // namespace

// This must never change, because stored refs contain it.
std::uint64_t message_hash(std::string_view topic, const Incoming& message) {
  return hash_of(message.value().value_or(""),
                 hash_of(topic, static_cast<std::uint64_t>(message.timestamp())));
}

Result<CreateOrder> create_from(const Incoming& message, const Options& options) {
  Result<CreateOrder> create = parse_create(message.value().value_or(""));
  if (!create) return create;
  if (create->overrides)
    return Error{ErrorCode::kForbidden, "override needs an admin, and a message has none",
                 "override"};
  create->on_conflict = options.on_conflict;
  // A mirrored order gets no ref and is refused, since each of its updates would be a new order.
  if (!create->ref && options.on_conflict == OnConflict::kError) {
    create->ref = fmt::format("kafka-{}-{}-{:016x}", message.partition(), message.offset(),
                              message_hash(options.in_topic, message));
  }
  return create;
}

Outgoing dead_letter(std::string_view topic, const Incoming& message, const Error& reason) {
  Outgoing outgoing{.headers = message.headers()};
  outgoing.key = message.key().value_or(origin_of(message));
  if (const auto value = message.value()) outgoing.value = *value;
  // A dead letter that was sent to the in topic again still has our headers.
  std::erase_if(outgoing.headers,
                [](const auto& one) { return one.first.starts_with("orderbase."); });
  outgoing.headers.insert(outgoing.headers.end(),
                          {{"orderbase.code", std::string(name_of(reason.code))},
                           {"orderbase.message", reason.message},
                           {"orderbase.topic", std::string(topic)},
                           {"orderbase.partition", std::to_string(message.partition())},
                           {"orderbase.offset", std::to_string(message.offset())}});
  return outgoing;
}

bool shorten_dead_letter(Outgoing& outgoing) {
  if (outgoing.headers.back().first == "orderbase.shortened") return false;
  std::erase_if(outgoing.headers,
                [](const auto& one) { return !one.first.starts_with("orderbase."); });
  outgoing.headers.emplace_back("orderbase.shortened", "true");
  outgoing.key = outgoing.key.value_or("").substr(0, kMaxNameBytes);
  outgoing.value = "";
  return true;
}

}  // namespace orderbase::kafka
