#include "cli/wiring/stop_signals.h"

#include <chrono>
#include <cstdlib>
#include <utility>

#include "base/threads.h"
#include "cli/output/terminal.h"

namespace orderbase::cli {

StopSignals::StopSignals(Hangup hangup) {
  sigemptyset(&signals_);
  sigaddset(&signals_, SIGTERM);
  sigaddset(&signals_, SIGINT);
  if (hangup == Hangup::kIsAwaited) sigaddset(&signals_, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
}

int StopSignals::wait() const {
  int number = 0;
  sigwait(&signals_, &number);
  return number;
}

int StopSignals::wait_unless(const std::function<bool()>& is_over) const {
  constexpr timespec kInterval{.tv_nsec = 100'000'000};
  while (!is_over()) {
    if (const int number = sigtimedwait(&signals_, nullptr, &kInterval); number > 0) return number;
  }
  return 0;
}

std::jthread StopSignals::report_pending_to(std::stop_source source) {
  return std::jthread([source = std::move(source)](const std::stop_token& done) mutable {
    for (sigset_t pending{}; pause_for(std::chrono::milliseconds(50), done);) {
      sigpending(&pending);
      if (sigismember(&pending, SIGTERM) == 1 || sigismember(&pending, SIGINT) == 1)
        source.request_stop();
    }
  });
}

std::jthread StopSignals::forward_to(std::stop_source source) const {
  return std::jthread(
      [signals = signals_, source = std::move(source)](const std::stop_token& done) {
        constexpr timespec kInterval{.tv_nsec = 20'000'000};
        while (!done.stop_requested()) {
          if (sigtimedwait(&signals, nullptr, &kInterval) > 0 && !source.request_stop()) {
            std::_Exit(static_cast<int>(Exit::kFailed));
          }
        }
      });
}

}  // namespace orderbase::cli
