#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "kafka/bridge.h"

struct rd_kafka_s;
struct rd_kafka_conf_s;

namespace orderbase::kafka {

using Handle = std::shared_ptr<rd_kafka_s>;
using Properties = std::vector<std::pair<std::string, std::string>>;

struct Setup {
  enum class Side : std::uint8_t { kConsumer, kProducer };

  Side side;
  Properties defaults;
  Properties fixed;  // what the guarantees rest on, which the user may not change
  std::function<void(rd_kafka_conf_s*)> finish;
};

// A client of librdkafka, which logs to our log. It connects in the background.
Result<Handle> open_handle(const Cluster& cluster, const Setup& setup);

}  // namespace orderbase::kafka
