#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <stop_token>

#include "base/result.h"
#include "kv/recovery.h"

namespace orderbase::kv {

// Keeps a T that lives on a database, and makes a new one whenever Recovery has opened the
// database again. Safe from any thread.
template <typename T>
class Tenancy final : private Tenant {
 public:
  using Open = std::function<Result<std::unique_ptr<T>>()>;

  // A recovery waits for all of these to end, so long work must heed the notice.
  struct Use {
    std::shared_ptr<T> value;
    std::stop_token notice;

    T* operator->() const { return value.get(); }
    T& operator*() const { return *value; }
  };

  Tenancy(Recovery& recovery, Open open) : recovery_(recovery), open_(std::move(open)) {}
  ~Tenancy() override { recovery_.remove(*this); }

  // Makes the first T.
  Result<> begin() { return recovery_.add(*this); }

  // Waits for a recovery that is under way.
  Result<Use> use() const {
    constexpr std::chrono::seconds kPatience(10);
    std::unique_lock lock(mutex_);
    if (is_moving_) moved_.wait_for(lock, kPatience, [this] { return !is_moving_; });
    return current();
  }

  // For a write, whose caller may be a callback that the recovery waits for.
  Result<Use> use_at_once() const {
    const std::scoped_lock lock(mutex_);
    return current();
  }

 private:
  Result<Use> current() const {
    if (!lent_) return absence_;
    return Use{lent_, notice_.get_token()};
  }

  void move_out() override {
    if (!value_) return;
    notice_.request_stop();
    {
      const std::scoped_lock lock(mutex_);
      is_moving_ = true;
      absence_ = {ErrorCode::kUnavailable, "the store is recovering from a failure of its disk"};
      lent_.reset();
    }
    returned_.wait();
    value_.reset();
  }

  Result<> move_in() override {
    value_ = TRY(open_());
    const auto returned = std::make_shared<std::promise<void>>();
    returned_ = returned->get_future();
    const std::scoped_lock lock(mutex_);
    lent_.reset(value_.get(), [returned](T* /*kept*/) { returned->set_value(); });
    notice_ = {};
    is_moving_ = false;
    moved_.notify_all();
    return {};
  }

  void stay_out(const Error& reason) override {
    const std::scoped_lock lock(mutex_);
    absence_ = reason;
    is_moving_ = false;
    moved_.notify_all();
  }

  Recovery& recovery_;
  Open open_;
  std::unique_ptr<T> value_;
  std::future<void> returned_;  // when nobody has lent_ any more

  mutable std::mutex mutex_;
  mutable std::condition_variable moved_;
  std::shared_ptr<T> lent_;
  std::stop_source notice_;
  bool is_moving_ = false;
  Error absence_{ErrorCode::kUnavailable};
};

// Stops when either of two tokens does.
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
