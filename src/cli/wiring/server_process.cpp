#include "cli/wiring/server_process.h"

#include <csignal>
#include <utility>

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

Result<> ServerProcess::run(api::Server& server, const Reload& reload,
                            const std::function<bool()>& is_over) {
  if (!std::exchange(has_printed_address_, true)) {
    fmt::print("Listening on {}\n", server.url());
    TRY(flush_output());
  }
  const auto next_signal = [&] {
    return is_over ? signals_.wait_unless(is_over) : signals_.wait();
  };
  int received = 0;
  while ((received = next_signal()) == SIGHUP) reload_on_hangup(server, reload);
  if (received == 0) return {};
  log_info(received == SIGTERM ? "Stopping on SIGTERM" : "Stopping on SIGINT");
  stopping_.request_stop();
  return {};
}

void ServerProcess::reload_on_hangup(api::Server& server, const Reload& reload) const {
  const Result<Settings> fresh = load_settings(arguments_);
  const Result<> reloaded = fresh ? reload(server, *fresh) : Result<>(fresh.error());
  server.note_reload(!reloaded);
  if (!reloaded) return log_error("Changed nothing on SIGHUP: " + reloaded.error().message);
  log_info("Read the tokens and certificates again on SIGHUP");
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

}  // namespace orderbase::cli
