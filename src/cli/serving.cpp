#include "cli/serving.h"

#include <csignal>

#include <fmt/format.h>

#include "base/log.h"
#include "cli/output.h"
#include "cli/tokens.h"

namespace orderbase::cli {

Serving::Serving(const Arguments& arguments, const Settings& settings) : arguments_(arguments) {
  // Neither a log reader or a Redis that has gone, nor a limit on the size of files, may take the
  // server with it.
  for (const int number : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(number, SIG_IGN));
  set_log_format(settings.log_format);
}

Result<Exit> Serving::run(std::unique_ptr<api::Server> server, const Renew& renew) const {
  fmt::print("Listening on {}\n", server->url());
  TRY(flush_output());
  int received = 0;
  while ((received = signals_.wait()) == SIGHUP) {
    const Result<> renewed = [&]() -> Result<> {
      return renew(*server, TRY(load_settings(arguments_)));
    }();
    server->note_reload(!renewed);
    if (renewed) {
      log_info("Read the tokens and certificates again on SIGHUP");
    } else {
      log_error("Changed nothing on SIGHUP: " + renewed.error().message);
    }
  }
  log_info(received == SIGTERM ? "Stopping on SIGTERM" : "Stopping on SIGINT");
  server.reset();
  return Exit::kDone;
}

Result<> Serving::renew_guard(api::Server& server, const Settings& settings) {
  return server.renew(TRY(guard_of(settings)));
}

Result<api::Options> server_options(const Settings& settings) {
  api::Guard guard = TRY(guard_of(settings));
  return api::Options{.listen = settings.listen,
                      .guard = std::move(guard),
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

}  // namespace orderbase::cli
