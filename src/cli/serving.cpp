#include "cli/serving.h"

#include <csignal>

#include <fmt/format.h>

#include "base/log.h"
#include "cli/output.h"
#include "cli/tokens.h"

namespace orderbase::cli {

StopSignals prepare_to_serve() {
  // A log reader or a Redis that has gone must not take the server with it.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  return {};
}

Result<api::Options> server_options(const Settings& settings) {
  std::vector<api::Token> tokens = TRY(accepted_tokens(settings));
  return api::Options{.listen = settings.listen, .tokens = std::move(tokens),
          .timezone = settings.timezone,
          .lifecycle = settings.lifecycle,
          .max_body_bytes = settings.memory.max_body_bytes,
          .body_budget_bytes = settings.memory.body_budget_bytes,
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

Result<Exit> serve_until_stopped(std::unique_ptr<api::Server> server, const StopSignals& signals) {
  fmt::print("Listening on {}\n", server->url());
  TRY(flush_output());
  log_info(fmt::format("Stopping on {}", signals.wait()));
  server.reset();
  return Exit::kDone;
}

}  // namespace orderbase::cli
