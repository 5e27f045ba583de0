#include <fmt/format.h>

#include "base/log.h"
#include "cli/command.h"
#include "cli/counters.h"
#include "cli/destination.h"
#include "cli/output.h"
#include "cli/serving.h"

namespace orderbase::cli {
namespace {

Result<Exit> serve_store(const Settings& settings, const StopSignals& stop_signals) {
  embedded::Options options = store_options(settings, IfMissing::kCreate);
  const std::size_t office_bytes = settings.has_backoffice ? settings.memory.backoffice_bytes : 0;
  options.memory_bytes -= office_bytes;
  std::shared_ptr<kv::Database> database = TRY(embedded::open_database(options));
  const std::unique_ptr<Store> store = TRY(embedded::open_store(options, database));
  const auto counters = TRY(open_counters(settings, std::move(database)));
  std::unique_ptr<backoffice::BackOffice> office;
  if (settings.has_backoffice)
    office = TRY(backoffice::BackOffice::open(*store, backoffice_options(settings, office_bytes)));
  std::unique_ptr<api::Server> server =
      TRY(api::Server::start(*store, *counters, office.get(), server_options(settings)));
  log_info(fmt::format("Serving the store in {} at {}", harmless(settings.data.string()),
                       server->url()));
  return serve_until_stopped(std::move(server), stop_signals);
}

Result<Exit> serve(const Arguments& /*arguments*/, const Settings& settings) {
  const Exit status = TRY(serve_store(settings, prepare_to_serve()));
  log_info("Stopped");
  return status;
}

}  // namespace

Subcommand serve_command() {
  return {.name = "serve",
          .summary = "Run the server",
          .examples = {"orderbase serve --data ./orders",
                       "orderbase serve --listen 127.0.0.1:8400 --memory 512MiB",
                       "orderbase serve --redis redis://:secret@127.0.0.1:6379"},
          .settings = {"data", "listen", "memory", "timezone", "redis", "counter-retention",
                       "no-backoffice", "backoffice-window", "backoffice-deadline"},
          .run = serve};
}

}  // namespace orderbase::cli
