// The table of settings, and the functions that check and apply their values. The help, the manual
// page and the table in docs/commands.md all come from it.

#include <algorithm>
#include <array>
#include <cctype>
#include <iterator>
#include <sstream>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "cli/config/settings.h"
#include "counters/tiers.h"
#include "net/address.h"

namespace orderbase::cli {
namespace {

std::vector<std::string> words_of(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

Result<> apply_data(const RawSetting& given, Settings& settings) {
  if (given.text.empty()) return invalid_parameter(given.source, "must name a folder");
  settings.data = given.base / given.text;
  settings.data_origin = given.origin;
  return {};
}

Result<> apply_listen(const RawSetting& given, Settings& settings) {
  settings.listen = TRY(net::Address::parse(given.text, given.source)).to_string();
  return {};
}

Result<> apply_server(const RawSetting& given, Settings& settings) {
  const std::string local = (settings.tls_certificate.empty() ? "" : "https://") + settings.listen;
  const std::string& urls = given.origin == Origin::kDefault ? local : given.text;
  std::vector<std::string> words = words_of(boost::replace_all_copy(urls, ",", " "));
  if (words.empty()) words.push_back(urls);  // to be refused like any other wrong URL
  for (const std::string& url : words)
    settings.servers.push_back(TRY(net::Address::parse_url(url, given.source)).url());
  settings.server_origin = given.origin;
  return {};
}

Result<> apply_log(const RawSetting& given, Settings& settings) {
  if (given.text.empty() && given.origin == Origin::kFlag)
    return invalid_parameter(given.source, kMustBeDatabaseUrl);
  settings.log = given;
  return {};
}

Result<> apply_advertise(const RawSetting& given, Settings& settings) {
  if (given.origin == Origin::kDefault) return {};
  const bool implies_tls =
      !settings.tls_certificate.empty() && given.text.find("://") == std::string::npos;
  const net::Address address =
      TRY(net::Address::parse_url((implies_tls ? "https://" : "") + given.text, given.source));
  if (address.is_wildcard() || address.port == 0) {
    return invalid_parameter(
        given.source, "must be a URL that the other servers can reach, not " + excerpt(given.text));
  }
  settings.advertise = given;
  settings.advertise.text = address.url();
  return {};
}

Result<> apply_token_file(const RawSetting& given, Settings& settings) {
  if (given.text.empty() && given.origin == Origin::kFlag)
    return invalid_parameter(given.source, "must name a file");
  settings.token_file = given;
  return {};
}

template <std::filesystem::path Settings::*kFile>
Result<> apply_file(const RawSetting& given, Settings& settings) {
  if (given.origin == Origin::kDefault) return {};
  if (given.text.empty()) return invalid_parameter(given.source, "must name a file");
  settings.*kFile = given.base / given.text;
  return {};
}

Result<> apply_log_format(const RawSetting& given, Settings& settings) {
  if (given.text != "text" && given.text != "json")
    return invalid_parameter(given.source, "must be text or json, not " + excerpt(given.text));
  settings.log_format = given.text == "json" ? LogFormat::kJson : LogFormat::kText;
  return {};
}

Result<> apply_store(const RawSetting& given, Settings& settings) {
  settings.store_urls = words_of(boost::replace_all_copy(given.text, ",mysql://", " mysql://"));
  settings.store_source = given.source;
  if (!settings.store_urls.empty()) settings.store_origin = given.origin;
  if (given.origin != Origin::kFlag || !settings.store_urls.empty()) return {};
  return invalid_parameter(given.source, kMustBeDatabaseUrl);
}

Result<std::uint64_t> read_count(const RawSetting& given, std::uint64_t most) {
  const std::uint64_t count = parse_unsigned(given.text).value_or(0);
  if (count >= 1 && count <= most) return count;
  return invalid_parameter(given.source, fmt::format("must be a whole number from 1 to {}, not {}",
                                                     most, excerpt(given.text)));
}

Result<> apply_shards(const RawSetting& given, Settings& settings) {
  if (given.origin == Origin::kDefault) return {};
  settings.shards = TRY(read_count(given, kSlots));
  if (given.origin != Origin::kFlag || !settings.store_urls.empty()) return {};
  return invalid_parameter(given.source, "goes with --store");
}

Result<> apply_memory(const RawSetting& given, Settings& settings) {
  settings.memory = TRY(MemoryPlan::parse(given.text, given.source));
  return {};
}

Result<> apply_timezone(const RawSetting& given, Settings& settings) {
  settings.timezone = TRY(TimeZone::named(given.text, given.source));
  settings.timezone_origin = given.origin;
  return {};
}

Result<> apply_redis(const RawSetting& given, Settings& settings) {
  if (given.text.empty() && given.origin == Origin::kFlag)
    return invalid_parameter(given.source, "must be a URL such as redis://127.0.0.1:6379");
  settings.redis = given;
  return {};
}

Result<> apply_counter_retention(const RawSetting& given, Settings& settings) {
  TRY(counters::Retention::parse(given.text, given.source));
  if (given.origin != Origin::kDefault) settings.counter_retention = given.text;
  return {};
}

Result<bool> read_switch(const RawSetting& given) {
  if (given.text == "true" || given.text == "1") return true;
  if (given.text == "false" || given.text == "0") return false;
  return invalid_parameter(given.source, "must be true or false, not " + excerpt(given.text));
}

Result<> apply_no_backoffice(const RawSetting& given, Settings& settings) {
  settings.has_backoffice = !TRY(read_switch(given));
  return {};
}

Result<Timestamp> read_duration(const RawSetting& given, std::string_view example) {
  if (const Timestamp time = parse_duration(given.text).value_or(0); time > 0) return time;
  return invalid_parameter(
      given.source, fmt::format("must be a time in s, m, h or d, such as {}, not {}", example,
                                excerpt(given.text)));
}

Result<> apply_slow_request(const RawSetting& given, Settings& settings) {
  const std::string& text = given.text;
  const auto time = text.ends_with("ms") ? parse_duration(text.substr(0, text.size() - 2) + "s")
                                         : parse_duration(text);
  if (!time) {
    return invalid_parameter(given.source,
                             "must be a time such as 250ms or 2s, not " + excerpt(text));
  }
  settings.slow_request_ms = text.ends_with("ms") ? *time / 1000 : *time;
  return {};
}

Result<> apply_backoffice_window(const RawSetting& given, Settings& settings) {
  if (given.text != "all") settings.backoffice_window = TRY(read_duration(given, "90d"));
  return {};
}

Result<> apply_backoffice_deadline(const RawSetting& given, Settings& settings) {
  settings.backoffice_deadline = TRY(read_duration(given, "30s"));
  return {};
}

Result<> apply_feed_retention(const RawSetting& given, Settings& settings) {
  if (given.text != "all") settings.feed_retention = TRY(read_duration(given, "30d"));
  return {};
}

Result<> apply_verify_every(const RawSetting& given, Settings& settings) {
  if (given.text != "never") settings.verifying.full_every_ms = TRY(read_duration(given, "7d"));
  return {};
}

Result<> apply_verify_changes_every(const RawSetting& given, Settings& settings) {
  if (given.text != "never")
    settings.verifying.incremental_every_ms = TRY(read_duration(given, "1h"));
  return {};
}

Result<> apply_verify_continuously(const RawSetting& given, Settings& settings) {
  settings.verifying.is_continuous = TRY(read_switch(given));
  return {};
}

Result<> apply_verify_rate(const RawSetting& given, Settings& settings) {
  settings.verifying.rate = TRY(read_count(given, kMaxVerifyRate));
  return {};
}

Result<> apply_kafka(const RawSetting& given, Settings& settings) {
  if (given.text.empty() && given.origin == Origin::kFlag)
    return invalid_parameter(given.source, "must name brokers, such as kafka1:9092,kafka2:9092");
  settings.kafka.cluster.brokers = boost::replace_all_copy(given.text, " ", ",");
  return {};
}

template <std::string kafka::Options::*kTopic>
Result<> apply_topic(const RawSetting& given, Settings& settings) {
  constexpr std::size_t kMaxTopicBytes = 244;  // Kafka's limit of 249, less room for ".dead"
  if (given.origin == Origin::kDefault) return {};
  const auto belongs = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-';
  };
  const std::string& topic = given.text;
  if (topic.empty() || topic.size() > kMaxTopicBytes || !std::ranges::all_of(topic, belongs)) {
    return invalid_parameter(
        given.source, "must name one topic, in letters, digits and ._-, not " + excerpt(topic));
  }
  settings.kafka.*kTopic = topic;
  return {};
}

Result<> apply_kafka_dead_letters(const RawSetting& given, Settings& settings) {
  settings.kafka.dead_letter_topic = settings.kafka.in_topic + ".dead";
  return apply_topic<&kafka::Options::dead_letter_topic>(given, settings);
}

Result<> apply_kafka_on_conflict(const RawSetting& given, Settings& settings) {
  if (given.text != "error" && given.text != "update")
    return invalid_parameter(given.source, "must be error or update, not " + excerpt(given.text));
  settings.kafka.on_conflict = given.text == "update" ? OnConflict::kUpdate : OnConflict::kError;
  return {};
}

template <std::optional<Timestamp> kafka::Options::*kTime>
Result<> apply_past_time(const RawSetting& given, Settings& settings) {
  constexpr Timestamp kClockSkewMs = 60'000;
  if (given.origin == Origin::kDefault) return {};
  const Timestamp time = TRY(parse_time(given.text, given.source));
  if (time > system_time() + kClockSkewMs)
    return invalid_parameter(given.source, "must not be in the future");
  settings.kafka.*kTime = time;
  return {};
}

// The rows are applied in order, since a default can depend on an earlier setting: that of `server`
// comes from `listen` and `tls-cert`.
constexpr auto kSettings = std::to_array<Setting>({
    {"data", "DIR", "./orderbase-data",
     "Open the store in this folder (serve's default is ./orderbase-data)", apply_data},
    {"listen", "ADDRESS", "127.0.0.1:7400",
     "Where to listen, which without tokens must be loopback (default 127.0.0.1:7400)",
     apply_listen},
    {"tls-cert", "FILE", "", "Speak TLS, with this PEM certificate and its issuers'",
     apply_file<&Settings::tls_certificate>},
    {"tls-key", "FILE", "", "The certificate's PEM key, unless the same file has it",
     apply_file<&Settings::tls_key>},
    {"log-format", "FORMAT", "text", "How the log is written: text or json (default text)",
     apply_log_format},
    {"slow-request", "TIME", "1s",
     "Log the requests that take this long, such as 250ms (default 1s)", apply_slow_request},
    {"server", "URL", "",
     "The server to talk to, or each of several replicas (default the local one)", apply_server,
     /*is_list=*/true},
    {"token-file", "FILE", "", "A file with the token to send to the server (else ORDERBASE_TOKEN)",
     apply_token_file},
    {"tls-ca", "FILE", "", "The PEM certificates to trust in a server (default the system's)",
     apply_file<&Settings::tls_authorities>},
    {"log", "URL", "",
     "The log that replicas share: mysql://user:password@host/name or mongodb://host/name",
     apply_log},
    {"advertise", "URL", "", "Where other replicas reach this one (default where it listens)",
     apply_advertise},
    {"store", "URL", "",
     "A sharded store: mongodb://host/name, or mysql://user:password@host/name for each server",
     apply_store, /*is_list=*/true},
    {"shards", "N", "", "How many shards a new sharded store gets (default 16)", apply_shards},
    {"feed-retention", "TIME", "30d",
     "How far behind a reader of a sharded store's feed may fall, or all (default 30d)",
     apply_feed_retention},
    {"memory", "SIZE", "2GiB", "The most memory to use, 128MiB or more (default 2GiB)",
     apply_memory},
    {"timezone", "ZONE", "UTC", "The IANA zone of dates and times that name none (default UTC)",
     apply_timezone},
    {"redis", "URL", "", "A Redis for counters and boards, and for a sharded store's cache",
     apply_redis},
    {"counter-retention", "TIMES", "", "How long steps of counters are kept, such as 1s=30m,1d=90d",
     apply_counter_retention},
    {"no-backoffice", "", "false", "Keep no copy for search, reports and export",
     apply_no_backoffice},
    {"backoffice-window", "TIME", "all",
     "How far back search and reports reach, such as 90d (default all)", apply_backoffice_window},
    {"backoffice-deadline", "TIME", "30s", "How long a search or a report may take (default 30s)",
     apply_backoffice_deadline},
    {"verify-every", "TIME", "never", "How often to check the whole store, such as 7d",
     apply_verify_every},
    {"verify-changes-every", "TIME", "never", "How often to check what has changed, such as 1h",
     apply_verify_changes_every},
    {"verify-continuously", "", "false",
     "Check each change of a sharded store just after it was relayed", apply_verify_continuously},
    {"verify-rate", "N", "10000",
     "The most rows a second that a scheduled check reads (default 10000)", apply_verify_rate},
    {"kafka", "BROKERS", "", "Kafka's brokers, as host:port with commas between", apply_kafka,
     /*is_list=*/true},
    {"kafka-in", "TOPIC", "", "Store the orders from this topic",
     apply_topic<&kafka::Options::in_topic>},
    {"kafka-on-conflict", "error|update", "error",
     "With update, its messages mirror another system (default error)", apply_kafka_on_conflict},
    {"kafka-dead-letters", "TOPIC", "", "Where its bad messages go, if not to its name and .dead",
     apply_kafka_dead_letters},
    {"kafka-accept-loss", "TIME", "",
     "Go on without the messages that were found lost up to this time",
     apply_past_time<&kafka::Options::accept_loss>},
    {"kafka-rewind", "TIME", "", "Read the topic again from this time, once",
     apply_past_time<&kafka::Options::rewind>},
    {"kafka-out", "TOPIC", "", "Publish the change feed to this topic",
     apply_topic<&kafka::Options::out_topic>},
});

}  // namespace

std::span<const Setting> all_settings() {
  return kSettings;
}

}  // namespace orderbase::cli
