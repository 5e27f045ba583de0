#include "store/embedded/write/sync_thread.h"

#include <utility>

#include <pthread.h>

namespace orderbase::embedded {

SyncThread::SyncThread(kv::CommitLog& commit_log, std::function<void(Position)> on_publish)
    : commit_log_(commit_log), on_publish_(std::move(on_publish)), thread_([this] { run(); }) {}

SyncThread::~SyncThread() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

std::shared_ptr<const StoreSnapshot> SyncThread::latest() const {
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

void SyncThread::start(CommitGroup group) {
  {
    const std::scoped_lock lock(mutex_);
    group_ = std::move(group);
  }
  changed_.notify_all();
}

void SyncThread::publish(std::shared_ptr<const StoreSnapshot> snapshot) {
  const Position end = snapshot->log.end();
  {
    const std::scoped_lock lock(latest_mutex_);
    latest_.swap(snapshot);
  }
  on_publish_(end);
}

void SyncThread::run() {
  pthread_setname_np(pthread_self(), "sync");
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return group_ || stopping_; });
    if (!group_) return;
    CommitGroup group = std::move(*group_);
    lock.unlock();
    std::exception_ptr failure = finish(group);
    lock.lock();
    failure_ = std::move(failure);
    group_.reset();
    lock.unlock();
    changed_.notify_all();
  }
}

std::exception_ptr SyncThread::finish(CommitGroup& group) {
  std::exception_ptr failure;
  try {
    if (group.changes) commit_log_.commit(*std::exchange(group.changes, nullptr));
    publish(std::move(group.snapshot));
  } catch (const std::exception& cause) {
    failure = std::current_exception();
    // Refusals are replaced too, because they may depend on a write in this group.
    for (PendingReply& reply : group.replies) {
      reply.result = Error{ErrorCode::kOutcomeUnknown,
                           std::string("the write may or may not be stored: ") + cause.what()};
    }
  }
  for (PendingReply& reply : group.replies) reply.done(std::move(reply.result));
  return failure;
}

}  // namespace orderbase::embedded
