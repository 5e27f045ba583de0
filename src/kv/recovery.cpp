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
// Each opening holds up reads, so a disk that keeps failing is given ever longer.
constexpr milliseconds kLongestPause(30'000);

Failure as_refusal(const Failure& failure) {
  return {std::string("the store takes no writes until it has recovered: ") + failure.what(),
          failure.cause()};
}

}  // namespace

Recovery::Recovery(Steps steps)
    : steps_(std::move(steps)), thread_([this](const std::stop_token& stop) { run(stop); }) {}

bool Recovery::note(const std::exception& cause) {
  const auto* failure = dynamic_cast<const Failure*>(&cause);
  if (failure == nullptr || failure->cause() == Failure::Cause::kLasting) return false;
  const std::scoped_lock lock(mutex_);
  if (failure_) return true;
  failure_ = as_refusal(*failure);
  log_error(failure_->what());
  failed_.notify_one();
  return true;
}

void Recovery::check() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) throw Failure(*failure_);
}

void Recovery::note_damage(std::string_view what) {
  const std::scoped_lock lock(mutex_);
  if (damage_) return;
  damage_.emplace(std::string("a damaged file keeps the store from taking writes; rebuild it "
                              "or restore a backup: ")
                      .append(what),
                  Failure::Cause::kLasting);
  log_error(damage_->what());
}

void Recovery::check_undamaged() const {
  const std::scoped_lock lock(mutex_);
  if (damage_) throw Failure(*damage_);
}

Result<> Recovery::add(Tenant& tenant) {
  const std::scoped_lock lock(tenants_mutex_);
  TRY(guarded<void>([&] {
    check();
    return tenant.move_in();
  }));
  tenants_.push_back(&tenant);
  return {};
}

void Recovery::remove(Tenant& tenant) {
  const std::scoped_lock lock(tenants_mutex_);
  std::erase(tenants_, &tenant);
  tenant.move_out();
}

void Recovery::run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "recovery");
  milliseconds pause = kShortestPause;
  std::chrono::steady_clock::time_point reopened_at;
  std::unique_lock lock(mutex_);
  while (failed_.wait(lock, stop, [this] { return failure_.has_value(); })) {
    const auto now = std::chrono::steady_clock::now();
    if (now - reopened_at > 2 * kLongestPause) pause = kShortestPause;
    failed_.wait_until(lock, stop, std::max(now + kShortestPause, reopened_at + pause),
                       [] { return false; });
    if (stop.stop_requested()) return;
    lock.unlock();
    try {
      steps_.try_disk();
      attempt();
      reopened_at = std::chrono::steady_clock::now();
      pause = std::min(2 * pause, kLongestPause);
      lock.lock();
    } catch (const Failure& obstacle) {
      lock.lock();
      failure_ = as_refusal(obstacle);
    }
  }
}

void Recovery::attempt() {
  const std::scoped_lock lock(tenants_mutex_);
  // Whoever uses the database without being a tenant could not let go of it.
  if (tenants_.empty()) return;
  for (Tenant* tenant : tenants_) tenant->move_out();
  Result<> reopened = guarded<void>([this] { return reopen(); });
  if (reopened) {
    ++count_;
    return log_info("the store has recovered, and takes writes again");
  }
  Error& reason = reopened.error();
  note(Failure(reason.message, Failure::Cause::kDisk));
  reason.message = "the store could not be opened again, and keeps trying: " + reason.message;
  log_error(reason.message);
  for (Tenant* tenant : tenants_) tenant->stay_out(reason);
}

Result<> Recovery::reopen() {
  steps_.reopen();
  {
    const std::scoped_lock lock(mutex_);
    failure_.reset();
  }
  for (Tenant* tenant : tenants_) TRY(tenant->move_in());
  return {};
}

}  // namespace orderbase::kv
