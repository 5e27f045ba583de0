#pragma once

#include <csignal>
#include <cstdint>
#include <functional>
#include <stop_token>
#include <thread>

namespace orderbase::cli {

// Blocks SIGTERM and SIGINT, so that one thread can wait for them without a handler. Threads
// inherit the mask, so construct this before starting any. A signal during start-up stays pending.
class StopSignals {
 public:
  enum class Hangup : std::uint8_t { kTerminates, kIsAwaited };

  explicit StopSignals(Hangup hangup = Hangup::kTerminates);

  // Returns the signal's number.
  int wait() const;
  // The same, but it returns 0 soon after `is_over` has come true.
  int wait_unless(const std::function<bool()>& is_over) const;

  // Returns a thread that requests a stop once SIGTERM or SIGINT is pending, and leaves it pending.
  static std::jthread report_pending_to(std::stop_source source);

  // Returns a thread that watches for signals while it lives. The first signal requests a stop, and
  // a second ends the process at once.
  std::jthread forward_to(std::stop_source source) const;

 private:
  sigset_t signals_{};
};

}  // namespace orderbase::cli
