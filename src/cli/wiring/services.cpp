#include "cli/wiring/services.h"

#include <tuple>
#include <utility>

#include "store/maintenance.h"

namespace orderbase::cli {
namespace {

using Connectors = std::vector<std::shared_ptr<kafka::Connector>>;

Result<Connectors> start_connectors([[maybe_unused]] const kafka::StoreAccess& store,
                                    const Settings& settings) {
  Connectors connectors;
  if (settings.kafka.cluster.brokers.empty()) return connectors;
#ifdef ORDERBASE_KAFKA
  kafka::Options options = settings.kafka;
  options.lifecycle = settings.lifecycle;
  options.memory_bytes = settings.memory.kafka_bytes;
  if (!options.in_topic.empty()) connectors.push_back(TRY(kafka::start_intake(store, options)));
  if (!options.out_topic.empty()) connectors.push_back(TRY(kafka::start_publisher(store, options)));
  return connectors;
#else
  return invalid_parameter("--kafka", "needs an orderbase that was built with ORDERBASE_KAFKA");
#endif
}

}  // namespace

Result<Services> Services::start(const ServedParts& parts, const Settings& settings,
                                 api::Options served) {
  Services services;
  services.connectors_ = TRY(start_connectors(parts.for_kafka, settings));
  served.connectors.assign(services.connectors_.begin(), services.connectors_.end());
  services.sweeper_ = std::make_unique<ExpirySweeper>(parts.store);
  served.sweeper = services.sweeper_.get();
  services.server_ =
      TRY(api::Server::start(parts.store, parts.counters, parts.office, std::move(served)));
  services.checks_ = start_verifying(parts.store, settings.verifying);
  return services;
}

void Services::stop() {
  checks_.clear();
  for (const auto& connector : connectors_) connector->stop();
  server_->stop();
  sweeper_.reset();
}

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

}  // namespace orderbase::cli
