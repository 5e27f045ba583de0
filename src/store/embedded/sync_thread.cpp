#include "store/embedded/sync_thread.h"

#include <utility>

#include <pthread.h>

namespace orderbase::embedded {

SyncThread::SyncThread(kv::Database& db, std::function<void(Position)> on_publish)
    : db_(db), on_publish_(std::move(on_publish)), thread_([this] { run(); }) {}

SyncThread::~SyncThread() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

std::shared_ptr<const Moment> SyncThread::latest() const {
  const std::scoped_lock lock(latest_mutex_);
  return latest_;
}

bool SyncThread::is_busy() const {
  const std::scoped_lock lock(mutex_);
  return group_.has_value();
}

void SyncThread::wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !group_; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void SyncThread::start(Group group) {
  {
    const std::scoped_lock lock(mutex_);
    group_ = std::move(group);
  }
  changed_.notify_all();
}

void SyncThread::publish(std::shared_ptr<const Moment> moment) {
  const Position end = moment->log.end();
  {
    const std::scoped_lock lock(latest_mutex_);
    latest_.swap(moment);
  }
  on_publish_(end);
}

void SyncThread::run() {
  pthread_setname_np(pthread_self(), "sync");
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return group_ || stopping_; });
    if (!group_) return;
    Group group = std::move(*group_);
    lock.unlock();
    std::exception_ptr failure = finish(group);
    lock.lock();
    failure_ = std::move(failure);
    group_.reset();
    lock.unlock();
    changed_.notify_all();
  }
}

std::exception_ptr SyncThread::finish(Group& group) {
  std::exception_ptr failure;
  try {
    if (group.changes) db_.commit(*std::exchange(group.changes, nullptr));
    publish(std::move(group.moment));
  } catch (const std::exception& cause) {
    failure = std::current_exception();
    // Also for the refusals, which may rest on a write of this group.
    for (Answer& answer : group.answers) {
      answer.result = Error{ErrorCode::kOutcomeUnknown,
                            std::string("the write may or may not be stored: ") + cause.what()};
    }
  }
  for (Answer& answer : group.answers) answer.done(std::move(answer.result));
  return failure;
}

}  // namespace orderbase::embedded
