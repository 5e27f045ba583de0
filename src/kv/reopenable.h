#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <stop_token>

#include "base/result.h"
#include "kv/failures.h"
#include "kv/recovery.h"

namespace orderbase::kv {

// Owns a T that is built on a database. A recovery destroys the T, and builds a new one once the
// database is open again. A T has a catch_up() like RecoveryListener's, which throws a failure.
// Safe from any thread.
template <typename T>
class Reopenable final : private RecoveryListener {
 public:
  using Open = std::function<Result<std::unique_ptr<T>>()>;

  // Keeps the T alive. A recovery waits for all handles, so long work must stop when `closing` is
  // requested.
  struct Handle {
    std::shared_ptr<T> value;
    std::stop_token closing;

    T* operator->() const { return value.get(); }
    T& operator*() const { return *value; }
  };

  Reopenable(Recovery& recovery, Open open) : recovery_(recovery), open_(std::move(open)) {}
  ~Reopenable() override { recovery_.remove(*this); }

  // Builds the first T.
  Result<> open() { return recovery_.add(*this); }

  // Waits for a recovery in progress.
  Result<Handle> acquire() const {
    constexpr std::chrono::seconds kTimeout(10);
    std::unique_lock lock(mutex_);
    if (is_reopening_) reopened_.wait_for(lock, kTimeout, [this] { return !is_reopening_; });
    return current();
  }

  // Fails at once during a recovery. Writes use this, because their caller may be a callback that
  // the recovery is waiting for.
  Result<Handle> try_acquire() const {
    const std::scoped_lock lock(mutex_);
    return current();
  }

 private:
  Result<Handle> current() const {
    if (!shared_) return unavailable_;
    return Handle{shared_, closing_.get_token()};
  }

  void detach() override {
    if (!value_) return;
    closing_.request_stop();
    {
      const std::scoped_lock lock(mutex_);
      is_reopening_ = true;
      unavailable_ = {ErrorCode::kUnavailable, "the store is recovering from a failed write"};
      shared_.reset();
    }
    released_.wait();
    value_.reset();
  }

  Result<> attach() override {
    value_ = TRY(open_());
    const auto released = std::make_shared<std::promise<void>>();
    released_ = released->get_future();
    const std::scoped_lock lock(mutex_);
    shared_.reset(value_.get(), [released](T* /*kept*/) { released->set_value(); });
    closing_ = {};
    is_reopening_ = false;
    reopened_.notify_all();
    return {};
  }

  void recovery_failed(const Error& reason) override {
    const std::scoped_lock lock(mutex_);
    unavailable_ = reason;
    is_reopening_ = false;
    reopened_.notify_all();
  }

  Result<> catch_up(std::span<const Change> changes) override {
    return guarded<void>([&] { return value_->catch_up(changes), Result<>(); });
  }

  Recovery& recovery_;
  Open open_;
  std::unique_ptr<T> value_;
  std::future<void> released_;  // ready once the last copy of shared_ is gone

  mutable std::mutex mutex_;
  mutable std::condition_variable reopened_;
  std::shared_ptr<T> shared_;
  std::stop_source closing_;
  bool is_reopening_ = false;
  Error unavailable_{ErrorCode::kUnavailable};
};

// A stop token that is set when either of two others is.
class EitherStop {
 public:
  EitherStop(const std::stop_token& one, const std::stop_token& other)
      : on_one_(one, Request{&source_}), on_other_(other, Request{&source_}) {}

  std::stop_token token() const { return source_.get_token(); }

 private:
  struct Request {
    std::stop_source* source;
    void operator()() const { source->request_stop(); }
  };

  std::stop_source source_;
  std::stop_callback<Request> on_one_;
  std::stop_callback<Request> on_other_;
};

}  // namespace orderbase::kv
