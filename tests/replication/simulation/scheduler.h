#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <queue>
#include <vector>

#include "replication/failure_detector.h"

namespace orderbase::replication::simulation {

// Runs fibers one at a time, in simulated time, which passes only while all of them wait. The same
// calls give the same order.
class Scheduler {
  struct Fiber;

 public:
  // A flag that one fiber waits for.
  class Signal {
    friend Scheduler;
    Fiber* waiter_ = nullptr;
    bool is_raised_ = false;
  };

  Scheduler();
  ~Scheduler();

  Duration now() const { return now_; }
  bool is_in_fiber() const { return running_ != nullptr; }

  // `work` must not throw, nor wait inside a catch block.
  void spawn(std::function<void()> work, Duration delay = {});
  void raise(Signal& signal);

  // These are for fibers. wait() lowers the signal, and returns whether it was raised.
  void sleep(Duration time);
  bool wait(Signal& signal, Duration timeout);

  // These are for the code outside them. Call run_to_end() last, so that every stack is unwound.
  void run_for(Duration time);
  void run_to_end();

 private:
  struct Wakeup {
    Duration at;
    std::uint64_t ticket;  // void if the fiber has got a later one
    Fiber* fiber;

    bool operator<(const Wakeup& other) const {
      return at != other.at ? at > other.at : ticket > other.ticket;
    }
  };

  static void fiber_main();
  Fiber& add_fiber();
  void wake_at(Fiber& fiber, Duration time);
  void run_until(Duration limit);
  void resume(Fiber& fiber);
  void suspend();
  void finish_switch_to_fiber(void* fake_stack);

  Duration now_{};
  Duration limit_{};
  std::uint64_t tickets_ = 0;
  std::priority_queue<Wakeup> wakeups_;
  std::vector<std::unique_ptr<Fiber>> fibers_;
  std::vector<Fiber*> idle_;
  Fiber* running_ = nullptr;
  std::unique_ptr<Fiber> outside_;
  const void* outside_stack_ = nullptr;
  std::size_t outside_stack_bytes_ = 0;
};

}  // namespace orderbase::replication::simulation
