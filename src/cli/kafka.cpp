#include "cli/kafka.h"

namespace orderbase::cli {

Result<> check_kafka(const kafka::Options& options) {
  const auto& [in, out] = std::tie(options.in_topic, options.out_topic);
  if (in.empty() && (options.accept_loss || options.rewind)) {
    return invalid_parameter(options.rewind ? "--kafka-rewind" : "--kafka-accept-loss",
                             "needs --kafka-in TOPIC");
  }
  if (options.cluster.brokers.empty()) {
    if (in.empty() && out.empty()) return {};
    return invalid_parameter(in.empty() ? "--kafka-out" : "--kafka-in", "needs --kafka BROKERS");
  }
  if (in.empty() && out.empty())
    return invalid_parameter("--kafka", "needs --kafka-in TOPIC, --kafka-out TOPIC or both");
  if (in.empty() ||
      (in != out && options.dead_letter_topic != in && options.dead_letter_topic != out))
    return {};
  return invalid_parameter("--kafka-in",
                           "and the topics for --kafka-out and for dead letters must all differ");
}

Result<Bridges> start_bridges([[maybe_unused]] Store& store, const Settings& settings) {
  Bridges bridges;
  if (settings.kafka.cluster.brokers.empty()) return bridges;
#ifdef ORDERBASE_KAFKA
  kafka::Options options = settings.kafka;
  options.lifecycle = settings.lifecycle;
  options.memory_bytes = settings.memory.kafka_bytes;
  if (!options.in_topic.empty()) bridges.push_back(TRY(kafka::start_intake(store, options)));
  if (!options.out_topic.empty()) bridges.push_back(TRY(kafka::start_publisher(store, options)));
  return bridges;
#else
  return invalid_parameter("--kafka", "needs an orderbase that was built with ORDERBASE_KAFKA");
#endif
}

}  // namespace orderbase::cli
