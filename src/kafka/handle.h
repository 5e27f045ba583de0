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

#include "kafka/bridge.h"

struct rd_kafka_s;
struct rd_kafka_conf_s;

namespace orderbase::kafka {

using Handle = std::shared_ptr<rd_kafka_s>;
using Properties = std::vector<std::pair<std::string, std::string>>;

enum class Side : std::uint8_t { kConsumer, kProducer };

struct Setup {
  Side type;
  Side settings;  // whose own it gets: whatever asks about the out topic logs in as its producer
  Properties defaults;
  Properties fixed;  // what the guarantees rest on, which the user may not change
  std::function<void(rd_kafka_conf_s*)> finish;
};

// The value that the user has given to that side.
std::optional<std::string> given_setting(const Cluster& cluster, Side side, std::string_view name);

// A client of librdkafka, which logs to our log. It connects in the background.
Result<Handle> open_handle(const Cluster& cluster, const Setup& setup);

// For whatever waits for the brokers.
Result<> check_not_stopping(const std::stop_token& stop);

}  // namespace orderbase::kafka
