#include "kafka/handle.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>
#include <librdkafka/rdkafka.h>
#include <syslog.h>

#include "base/log.h"

namespace orderbase::kafka {
namespace {

using Reason = std::array<char, 512>;

void forward_log(const rd_kafka_t* /*client*/, int level, const char* facility, const char* text) {
  // That one is about the other side's settings, which both are given.
  if (std::string_view(facility) == "CONFWARN") return;
  (level <= LOG_WARNING ? log_warning : log_info)(fmt::format("librdkafka: {}", text), {});
}

// Without the side's prefix, or nothing if it is for the other side.
std::optional<std::string> name_for(Setup::Side side, std::string_view name) {
  const bool consumes = side == Setup::Side::kConsumer;
  const std::string_view own = consumes ? "consumer." : "producer.";
  if (name.starts_with(consumes ? "producer." : "consumer.")) return std::nullopt;
  return std::string(name.substr(name.starts_with(own) ? own.size() : 0));
}

Result<> set(rd_kafka_conf_t* conf, const std::string& name, const std::string& value,
             std::string_view source) {
  Reason reason{};
  if (rd_kafka_conf_set(conf, name.c_str(), value.c_str(), reason.data(), reason.size()) ==
      RD_KAFKA_CONF_OK)
    return {};
  return invalid_parameter(source, fmt::format("is refused by librdkafka: {}", reason.data()));
}

Result<> check_not_fixed(const Properties& fixed, std::string_view name, std::string_view value,
                         std::string_view source) {
  constexpr std::string_view kAlias = "topic.";
  if (name.starts_with(kAlias)) name.remove_prefix(kAlias.size());
  const auto kept = std::ranges::find(fixed, name, &Properties::value_type::first);
  if (kept == fixed.end() || kept->second == value || (kept->second == "all" && value == "-1"))
    return {};
  return invalid_parameter(source, fmt::format("must stay \"{}\"", kept->second));
}

}  // namespace

Result<Handle> open_handle(const Cluster& cluster, const Setup& setup) {
  std::unique_ptr<rd_kafka_conf_t, decltype(&rd_kafka_conf_destroy)> conf(rd_kafka_conf_new(),
                                                                          rd_kafka_conf_destroy);
  Properties fixed = setup.fixed;
  for (const char* name : {"bootstrap.servers", "metadata.broker.list"})
    fixed.emplace_back(name, cluster.brokers);
  const Properties common{{"client.id", "orderbase"},
                          {"log.connection.close", "false"},
                          {"socket.keepalive.enable", "true"},
                          {"reconnect.backoff.max.ms", "2000"},
                          {"topic.metadata.refresh.interval.ms", "5000"}};
  for (const Properties& ours : {common, setup.defaults, fixed})
    for (const auto& [name, value] : ours)
      if (!value.empty()) TRY(set(conf.get(), name, value, name));

  // A side's own come last, and so win.
  for (const bool is_own : {false, true}) {
    for (const auto& [given_name, value, source] : cluster.properties) {
      const std::optional<std::string> name = name_for(setup.side, given_name);
      if (!name || (*name != given_name) != is_own) continue;
      TRY(check_not_fixed(fixed, *name, value, source));
      TRY(set(conf.get(), *name, value, source));
    }
  }
  rd_kafka_conf_set_log_cb(conf.get(), forward_log);
  // Each is logged as well, and this keeps it from being logged twice.
  rd_kafka_conf_set_error_cb(conf.get(), [](rd_kafka_t*, int, const char*, void*) {});
  if (setup.finish) setup.finish(conf.get());

  Reason reason{};
  const auto type = setup.side == Setup::Side::kConsumer ? RD_KAFKA_CONSUMER : RD_KAFKA_PRODUCER;
  rd_kafka_t* client = rd_kafka_new(type, conf.get(), reason.data(), reason.size());
  if (client == nullptr)
    return invalid_parameter("[librdkafka]", fmt::format("is refused: {}", reason.data()));
  static_cast<void>(conf.release());  // it is the client's now
  return Handle(client, [](rd_kafka_t* unused) {
    rd_kafka_destroy_flags(unused, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
  });
}

}  // namespace orderbase::kafka
