#pragma once

#include <csignal>
#include <stop_token>
#include <string_view>
#include <thread>

namespace orderbase::cli {

// SIGTERM and SIGINT. Threads inherit the mask, so this must exist before any of them: then no
// handler is needed, and a signal that comes during the start waits its turn.
class StopSignals {
 public:
  StopSignals();

  // Returns the signal's name.
  std::string_view wait() const;

  // The first signal requests a stop, and a second ends the process at once. This lasts as long as
  // the thread that it returns.
  std::jthread forward_to(std::stop_source source) const;

 private:
  sigset_t signals_{};
};

}  // namespace orderbase::cli
