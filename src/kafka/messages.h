#pragma once

#include <cstdint>
#include <string_view>

#include "kafka/consumer.h"
#include "kafka/producer.h"

// What a message of the in topic becomes: a create, or a dead letter.
namespace orderbase::kafka {

// Hashes the topic, the value and the timestamp. This tells a message from the one that had the
// same offset before the topic was created again.
std::uint64_t message_hash(std::string_view topic, const Incoming& message);

Result<CreateOrder> create_from(const Incoming& message, const Options& options);

Outgoing dead_letter(std::string_view topic, const Incoming& message, const Error& reason);
// Shortens a dead letter. Returns false if it was shortened already.
bool shorten_dead_letter(Outgoing& outgoing);

}  // namespace orderbase::kafka
