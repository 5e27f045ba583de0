#include "kv/recovery.h"

#include <algorithm>
#include <chrono>

#include <pthread.h>

#include "base/log.h"
#include "kv/failures.h"

namespace orderbase::kv {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kShortestPause(250);
// Reopening blocks reads, so the pause doubles while the disk keeps failing.
constexpr milliseconds kLongestPause(30'000);

Failure as_refusal(const Failure& failure) {
  const std::string state = failure.cause() == Failure::Cause::kLog
                                ? "the store is being opened again after a failed commit: "
                                : "the store takes no writes until it has recovered: ";
  return {state + failure.what(), failure.cause()};
}

}  // namespace

Recovery::Recovery(Steps steps)
    : steps_(std::move(steps)), thread_([this](const std::stop_token& stop) { run(stop); }) {}

bool Recovery::report_failure(const std::exception& cause) {
  const auto* failure = dynamic_cast<const Failure*>(&cause);
  if (failure == nullptr || failure->cause() == Failure::Cause::kPermanent) return false;
  const std::scoped_lock lock(mutex_);
  if (failure_) return true;
  failure_ = as_refusal(*failure);
  (failure->cause() == Failure::Cause::kLog ? log_warning : log_error)(failure_->what(), {});
  failed_.notify_one();
  return true;
}

void Recovery::check() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) throw Failure(*failure_);
}

void Recovery::report_damage(std::string_view what) {
  const std::scoped_lock lock(mutex_);
  if (damage_) return;
  damage_.emplace(std::string("a damaged file keeps the store from taking writes; rebuild it "
                              "or restore a backup: ")
                      .append(what),
                  Failure::Cause::kPermanent);
  log_error(damage_->what());
}

void Recovery::check_undamaged() const {
  const std::scoped_lock lock(mutex_);
  if (damage_) throw Failure(*damage_);
}

Result<> Recovery::add(RecoveryListener& listener) {
  const std::scoped_lock lock(listeners_mutex_);
  TRY(guarded<void>([&] {
    check();
    return listener.attach();
  }));
  listeners_.push_back(&listener);
  return {};
}

void Recovery::remove(RecoveryListener& listener) {
  const std::scoped_lock lock(listeners_mutex_);
  std::erase(listeners_, &listener);
  listener.detach();
}

Result<> Recovery::while_open(const std::function<Result<>()>& work) {
  return guarded<void>([&] {
    check();  // so that it does not wait for a recovery
    const std::scoped_lock lock(listeners_mutex_);
    check();
    return work();
  });
}

Result<> Recovery::catch_up(std::span<const Change> changes) {
  for (RecoveryListener* listener : listeners_) TRY(listener->catch_up(changes));
  return {};
}

void Recovery::run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "recovery");
  milliseconds pause = kShortestPause;
  std::chrono::steady_clock::time_point reopened_at;
  std::unique_lock lock(mutex_);
  while (failed_.wait(lock, stop, [this] { return failure_.has_value(); })) {
    const auto now = std::chrono::steady_clock::now();
    const bool is_for_disk = failure_.value().cause() != Failure::Cause::kLog;
    if (!is_for_disk || now - reopened_at > 2 * kLongestPause) pause = kShortestPause;
    failed_.wait_until(lock, stop, std::max(now + kShortestPause, reopened_at + pause),
                       [] { return false; });
    if (stop.stop_requested()) return;
    lock.unlock();
    try {
      steps_.probe_disk();
      attempt(is_for_disk);
      reopened_at = std::chrono::steady_clock::now();
      pause = std::min(2 * pause, kLongestPause);
      lock.lock();
    } catch (const Failure& disk_failure) {
      lock.lock();
      failure_ = as_refusal(disk_failure);
    }
  }
}

void Recovery::attempt(bool is_for_disk) {
  const std::scoped_lock lock(listeners_mutex_);
  // With no listener, the database has a direct user, which cannot be told to release it.
  if (listeners_.empty()) return;
  for (RecoveryListener* listener : listeners_) listener->detach();
  Result<> reopened = guarded<void>([this] { return reopen(); });
  if (reopened) {
    if (!is_for_disk) return log_info("the store is open again");
    ++count_;
    return log_info("the store has recovered, and takes writes again");
  }
  Error& reason = reopened.error();
  report_failure(Failure(reason.message, Failure::Cause::kDisk));
  reason.message = "the store could not be opened again, and keeps trying: " + reason.message;
  log_error(reason.message);
  for (RecoveryListener* listener : listeners_) listener->recovery_failed(reason);
}

Result<> Recovery::reopen() {
  steps_.reopen();
  {
    const std::scoped_lock lock(mutex_);
    failure_.reset();
  }
  for (RecoveryListener* listener : listeners_) TRY(listener->attach());
  return {};
}

}  // namespace orderbase::kv
