#include <csignal>

#include <fmt/format.h>

#include "api/server.h"
#include "base/log.h"
#include "cli/command.h"
#include "cli/counters.h"
#include "cli/destination.h"
#include "cli/output.h"
#include "cli/stop_signals.h"

namespace orderbase::cli {
namespace {

api::Options server_options(const Settings& settings) {
  return {.listen = settings.listen,
          .timezone = settings.timezone,
          .lifecycle = settings.lifecycle,
          .max_body_bytes = settings.memory.max_body_bytes,
          .body_budget_bytes = settings.memory.body_budget_bytes};
}

Result<Exit> serve(const Arguments& /*arguments*/, const Settings& settings) {
  const StopSignals stop_signals;
  // A log reader or a Redis that has gone must not take the server with it.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));

  const embedded::Options options = store_options(settings, IfMissing::kCreate);
  std::shared_ptr<kv::Database> database = TRY(embedded::open_database(options));
  std::unique_ptr<Store> store = TRY(embedded::open_store(options, database));
  std::unique_ptr<counters::Counters> counters = TRY(open_counters(settings, std::move(database)));
  std::unique_ptr<api::Server> server =
      TRY(api::Server::start(*store, *counters, server_options(settings)));
  log_info(fmt::format("Serving the store in {} at {}", harmless(settings.data.string()),
                       server->url()));
  fmt::print("Listening on {}\n", server->url());
  TRY(flush_output());

  log_info(fmt::format("Stopping on {}", stop_signals.wait()));
  server.reset();
  counters.reset();
  store.reset();
  log_info("Stopped");
  return Exit::kDone;
}

}  // namespace

Subcommand serve_command() {
  return {.name = "serve",
          .summary = "Run the server",
          .examples = {"orderbase serve --data ./orders",
                       "orderbase serve --listen 127.0.0.1:8400 --memory 512MiB",
                       "orderbase serve --redis redis://:secret@127.0.0.1:6379"},
          .settings = {"data", "listen", "memory", "timezone", "redis", "counter-retention"},
          .run = serve};
}

}  // namespace orderbase::cli
