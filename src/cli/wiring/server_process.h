#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "api/server.h"
#include "backoffice/backoffice.h"
#include "cli/config/settings.h"
#include "cli/output/terminal.h"
#include "cli/wiring/stop_signals.h"
#include "kafka/connector.h"

// The start-up and the signal handling that `serve` and `backoffice` share.
namespace orderbase::cli {

// Runs a server until a signal stops it. Construct it before any thread starts, as it masks
// signals.
class ServerProcess {
 public:
  // Applies the settings that were read again on SIGHUP. On an error it changes nothing.
  using Reload = std::function<Result<>(api::Server&, const Settings&)>;

  ServerProcess(const Arguments& arguments, const Settings& settings);

  // Prints the server's address, reloads on SIGHUP, and destroys the server on SIGTERM or SIGINT.
  Result<Exit> run(std::unique_ptr<api::Server> server,
                   const Reload& reload = reload_security) const;

 private:
  static Result<> reload_security(api::Server& server, const Settings& settings);

  const Arguments& arguments_;
  StopSignals signals_{StopSignals::Hangup::kIsAwaited};
};

Result<api::Options> server_options(const Settings& settings);
backoffice::Options backoffice_options(const Settings& settings, std::size_t memory_bytes);

using Connectors = std::vector<std::shared_ptr<const kafka::Connector>>;

// Checks that the settings for Kafka fit together.
Result<> check_kafka(const kafka::Options& options);
// Starts nothing without --kafka.
Result<Connectors> start_connectors(Store& store, const Settings& settings);

}  // namespace orderbase::cli
