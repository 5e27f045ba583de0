#pragma once

#include <cstdint>
#include <string_view>

#include "kafka/consumer.h"
#include "kafka/producer.h"

// What a message of the in topic becomes: a create, or a dead letter.
namespace orderbase::kafka {

// Of its value and its time, which tells it from the one that had its offset before the topic was
// made again.
std::uint64_t message_hash(std::string_view topic, const Incoming& message);

Result<CreateOrder> create_from(const Incoming& message, const Options& options);

Outgoing dead_letter(std::string_view topic, const Incoming& message, const Error& reason);
// Shortens a dead letter. False if it is as short as can be.
bool keep_only_the_reason(Outgoing& letter);

}  // namespace orderbase::kafka
