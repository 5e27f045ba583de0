#pragma once

#include <csignal>
#include <cstdint>
#include <stop_token>
#include <thread>

namespace orderbase::cli {

// SIGTERM and SIGINT. Threads inherit the mask, so this must exist before any of them: then no
// handler is needed, and a signal that comes during the start waits its turn.
class StopSignals {
 public:
  enum class Hangup : std::uint8_t { kEnds, kIsAwaited };

  explicit StopSignals(Hangup hangup = Hangup::kEnds);

  // Returns the signal's number.
  int wait() const;

  // The first signal requests a stop, and a second ends the process at once. This lasts as long as
  // the thread that it returns.
  std::jthread forward_to(std::stop_source source) const;

 private:
  sigset_t signals_{};
};

}  // namespace orderbase::cli
