#pragma once

#include <cstddef>
#include <memory>

#include "api/server.h"
#include "backoffice/backoffice.h"
#include "cli/command.h"
#include "cli/stop_signals.h"

// What `serve` and `backoffice` share.
namespace orderbase::cli {

// To be called before any thread is started.
StopSignals prepare_to_serve();

Result<api::Options> server_options(const Settings& settings);
backoffice::Options backoffice_options(const Settings& settings, std::size_t memory_bytes);

// Prints the server's address, and destroys it at a signal.
Result<Exit> serve_until_stopped(std::unique_ptr<api::Server> server, const StopSignals& signals);

}  // namespace orderbase::cli
