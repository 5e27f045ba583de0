#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "api/server.h"
#include "backoffice/backoffice.h"
#include "cli/command.h"
#include "cli/stop_signals.h"

// What `serve` and `backoffice` share.
namespace orderbase::cli {

// A server's process, from before any thread is started until it is told to stop.
class Serving {
 public:
  // Applies the settings as SIGHUP has read them again, or else changes nothing.
  using Renew = std::function<Result<>(api::Server&, const Settings&)>;

  Serving(const Arguments& arguments, const Settings& settings);

  // Prints the server's address, and destroys it at a signal to stop.
  Result<Exit> run(std::unique_ptr<api::Server> server, const Renew& renew = renew_guard) const;

 private:
  static Result<> renew_guard(api::Server& server, const Settings& settings);

  const Arguments& arguments_;
  StopSignals signals_{StopSignals::Hangup::kIsAwaited};
};

Result<api::Options> server_options(const Settings& settings);
backoffice::Options backoffice_options(const Settings& settings, std::size_t memory_bytes);

}  // namespace orderbase::cli
