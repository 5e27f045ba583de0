#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kafka/connector.h"

struct rd_kafka_s;
struct rd_kafka_conf_s;

namespace orderbase::kafka {

using Handle = std::shared_ptr<rd_kafka_s>;
using Properties = std::vector<std::pair<std::string, std::string>>;

enum class ClientRole : std::uint8_t { kConsumer, kProducer };

struct ClientConfig {
  ClientRole type;
  ClientRole
      settings;  // whose settings it gets: all clients of the out topic log in as its producer
  Properties defaults;
  Properties fixed;  // the guarantees depend on these, so the user may not change them
  std::function<void(rd_kafka_conf_s*)> finish;  // runs after the user's settings are applied
};

// Returns the value that the user has set for clients of that role.
std::optional<std::string> given_setting(const Cluster& cluster, ClientRole role,
                                         std::string_view name);

// Creates a librdkafka client that writes to our log. It connects in the background.
Result<Handle> open_handle(const Cluster& cluster, const ClientConfig& config);

// Fails once a stop is requested, which ends a wait for the brokers.
Result<> check_not_stopping(const std::stop_token& stop);

}  // namespace orderbase::kafka
