#pragma once

#include <memory>
#include <vector>

#include "cli/settings.h"
#include "kafka/bridge.h"

namespace orderbase::cli {

using Bridges = std::vector<std::shared_ptr<const kafka::Bridge>>;

// That the settings for Kafka fit together.
Result<> check_kafka(const kafka::Options& options);
// None without --kafka.
Result<Bridges> start_bridges(Store& store, const Settings& settings);

}  // namespace orderbase::cli
