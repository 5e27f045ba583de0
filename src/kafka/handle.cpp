#include "kafka/handle.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <set>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/core.h>
#include <librdkafka/rdkafka.h>
#include <syslog.h>

#include "base/log.h"

namespace orderbase::kafka {
namespace {

using Reason = std::array<char, 512>;

// Each of our clients repeats the same warnings about settings, so only the first is logged.
bool is_first_warning(const char* text) {
  static std::mutex mutex;
  static std::set<std::string> seen;
  const std::scoped_lock lock(mutex);
  return seen.emplace(text).second;
}

void forward_log(const rd_kafka_t* /*client*/, int level, const char* facility, const char* text) {
  if (std::string_view(facility) == "CONFWARN") {
    if (!is_first_warning(text)) return;
    // A setting without a prefix goes to both consumers and producers, so this is normal.
    if (std::string_view(text).find("will be ignored by this") != std::string_view::npos)
      level = LOG_INFO;
  }
  (level <= LOG_WARNING ? log_warning : log_info)(fmt::format("librdkafka: {}", text), {});
}

// Strips the role's prefix from a setting's name. Returns nothing if it is for the other role.
std::optional<std::string> name_for(ClientRole role, std::string_view name) {
  const bool consumes = role == ClientRole::kConsumer;
  const std::string_view own = consumes ? "consumer." : "producer.";
  if (name.starts_with(consumes ? "producer." : "consumer.")) return std::nullopt;
  return std::string(name.substr(name.starts_with(own) ? own.size() : 0));
}

// The user's settings for that role. Those with the role's prefix come last, and so win.
std::vector<Property> given_settings(const Cluster& cluster, ClientRole role) {
  std::vector<Property> settings;
  for (const bool is_own : {false, true}) {
    for (const Property& given : cluster.properties) {
      const std::optional<std::string> name = name_for(role, given.name);
      if (name && (*name != given.name) == is_own)
        settings.push_back({*name, given.value, given.source});
    }
  }
  return settings;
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

// librdkafka would ignore such settings, and connect without a login or without encryption.
Result<> check_security_is_used(const Cluster& cluster, ClientRole role) {
  const std::string protocol = given_setting(cluster, role, "security.protocol").value_or("");
  for (const auto& [name, value, source] : given_settings(cluster, role)) {
    if (value.empty()) continue;
    if (name.starts_with("sasl.") && !boost::istarts_with(protocol, "sasl_")) {
      return invalid_parameter(
          source, R"(is not used unless security.protocol is "sasl_ssl" or "sasl_plaintext")");
    }
    // An OAuth token endpoint may need TLS settings even if the brokers do not.
    if (name.starts_with("ssl.") && !boost::iends_with(protocol, "ssl") &&
        !given_setting(cluster, role, "sasl.oauthbearer.token.endpoint.url"))
      return invalid_parameter(source,
                               R"(is not used unless security.protocol is "ssl" or "sasl_ssl")");
  }
  return {};
}

}  // namespace

std::optional<std::string> given_setting(const Cluster& cluster, ClientRole role,
                                         std::string_view name) {
  std::optional<std::string> value;
  for (const Property& given : given_settings(cluster, role))
    if (given.name == name || given.name == fmt::format("topic.{}", name)) value = given.value;
  return value;
}

Result<Handle> open_handle(const Cluster& cluster, const ClientConfig& config) {
  std::unique_ptr<rd_kafka_conf_t, decltype(&rd_kafka_conf_destroy)> conf(rd_kafka_conf_new(),
                                                                          rd_kafka_conf_destroy);
  Properties fixed = config.fixed;
  for (const char* name : {"bootstrap.servers", "metadata.broker.list"})
    fixed.emplace_back(name, cluster.brokers);
  const Properties common{{"client.id", "orderbase"},
                          {"log.connection.close", "false"},
                          {"socket.keepalive.enable", "true"},
                          {"reconnect.backoff.max.ms", "2000"},
                          {"topic.metadata.refresh.interval.ms", "5000"}};
  for (const Properties& ours : {common, config.defaults, fixed})
    for (const auto& [name, value] : ours)
      if (!value.empty()) TRY(set(conf.get(), name, value, name));

  for (const auto& [name, value, source] : given_settings(cluster, config.settings)) {
    TRY(check_not_fixed(fixed, name, value, source));
    TRY(set(conf.get(), name, value, source));
  }
  TRY(check_security_is_used(cluster, config.settings));
  rd_kafka_conf_set_log_cb(conf.get(), forward_log);
  // librdkafka logs each error anyway. Without a callback it would log it twice.
  rd_kafka_conf_set_error_cb(conf.get(), [](rd_kafka_t*, int, const char*, void*) {});
  if (config.finish) config.finish(conf.get());

  Reason reason{};
  const auto type = config.type == ClientRole::kConsumer ? RD_KAFKA_CONSUMER : RD_KAFKA_PRODUCER;
  rd_kafka_t* client = rd_kafka_new(type, conf.get(), reason.data(), reason.size());
  if (client == nullptr)
    return invalid_parameter("[librdkafka]", fmt::format("is refused: {}", reason.data()));
  static_cast<void>(conf.release());  // the client owns it now
  return Handle(client, [](rd_kafka_t* unused) {
    rd_kafka_destroy_flags(unused, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
  });
}

Result<> check_not_stopping(const std::stop_token& stop) {
  if (stop.stop_requested()) return Error{ErrorCode::kUnavailable, "the server is stopping"};
  return {};
}

}  // namespace orderbase::kafka
