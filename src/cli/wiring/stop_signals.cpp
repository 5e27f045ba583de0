#include "cli/wiring/stop_signals.h"

#include <cstdlib>
#include <utility>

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
