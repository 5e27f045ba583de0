#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>
#include <thread>

#include "api/server.h"
#include "backoffice/backoffice.h"
#include "cli/config/settings.h"
#include "cli/output/terminal.h"
#include "cli/wiring/stop_signals.h"

// The start-up and the signal handling that `serve` and `backoffice` share.
namespace orderbase::cli {

// Runs a server until a signal stops it. Construct it before any thread starts, as it masks
// signals.
class ServerProcess {
 public:
  // Applies the settings that were read again on SIGHUP. On an error it changes nothing.
  using Reload = std::function<Result<>(api::Server&, const Settings&)>;

  ServerProcess(const Arguments& arguments, const Settings& settings);

  // Prints the server's address the first time, and reloads on SIGHUP. Returns on SIGTERM or
  // SIGINT, or once `is_over`.
  Result<> run(api::Server& server, const Reload& reload = reload_security,
               const std::function<bool()>& is_over = {});

  // It is requested when run() gets a signal to stop, and before that too while the thread of
  // watch_signals() lives.
  std::stop_token stopping() const { return stopping_.get_token(); }
  std::jthread watch_signals() const { return StopSignals::report_pending_to(stopping_); }

 private:
  static Result<> reload_security(api::Server& server, const Settings& settings);
  void reload_on_hangup(api::Server& server, const Reload& reload) const;

  const Arguments& arguments_;
  StopSignals signals_{StopSignals::Hangup::kIsAwaited};
  std::stop_source stopping_;
  bool has_printed_address_ = false;
};

Result<api::Options> server_options(const Settings& settings);
backoffice::Options backoffice_options(const Settings& settings, std::size_t memory_bytes);

}  // namespace orderbase::cli
