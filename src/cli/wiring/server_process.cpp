#include "cli/wiring/server_process.h"

#include <csignal>

#include <fmt/format.h>

#include "base/log.h"
#include "cli/config/credentials.h"
#include "cli/output/terminal.h"

namespace orderbase::cli {

ServerProcess::ServerProcess(const Arguments& arguments, const Settings& settings)
    : arguments_(arguments) {
  // A closed log pipe, a closed Redis connection or a limit on file size must not kill the server.
  for (const int number : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(number, SIG_IGN));
  set_log_format(settings.log_format);
}

Result<Exit> ServerProcess::run(std::unique_ptr<api::Server> server, const Reload& reload) const {
  fmt::print("Listening on {}\n", server->url());
  TRY(flush_output());
  int received = 0;
  while ((received = signals_.wait()) == SIGHUP) {
    const Result<> reloaded = [&]() -> Result<> {
      return reload(*server, TRY(load_settings(arguments_)));
    }();
    server->note_reload(!reloaded);
    if (reloaded) {
      log_info("Read the tokens and certificates again on SIGHUP");
    } else {
      log_error("Changed nothing on SIGHUP: " + reloaded.error().message);
    }
  }
  log_info(received == SIGTERM ? "Stopping on SIGTERM" : "Stopping on SIGINT");
  server.reset();
  return Exit::kDone;
}

Result<> ServerProcess::reload_security(api::Server& server, const Settings& settings) {
  return server.reload(TRY(security_options(settings)));
}

Result<api::Options> server_options(const Settings& settings) {
  api::SecurityOptions security = TRY(security_options(settings));
  return api::Options{.listen = settings.listen,
                      .security = std::move(security),
                      .timezone = settings.timezone,
                      .lifecycle = settings.lifecycle,
                      .max_body_bytes = settings.memory.max_body_bytes,
                      .body_budget_bytes = settings.memory.body_budget_bytes,
                      .max_connections = settings.memory.max_connections,
                      .slow_request = std::chrono::milliseconds(settings.slow_request_ms),
                      .memory_bytes = settings.memory.total_bytes,
                      .data_folder = settings.data,
                      .version = ORDERBASE_VERSION,
                      .counters_kind = settings.redis.text.empty() ? "embedded" : "redis"};
}

backoffice::Options backoffice_options(const Settings& settings, std::size_t memory_bytes) {
  return {.folder = settings.data / "backoffice",
          .memory_bytes = memory_bytes,
          .window_ms = settings.backoffice_window,
          .deadline = std::chrono::milliseconds(settings.backoffice_deadline),
          .zone = settings.timezone};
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

Result<Connectors> start_connectors([[maybe_unused]] Store& store, const Settings& settings) {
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

}  // namespace orderbase::cli
