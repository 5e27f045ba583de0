#include "replication/simulation/scheduler.h"

#include <algorithm>
#include <array>
#include <utility>

#include <ucontext.h>

// AddressSanitizer must be told of each change of stack. Without it, these are null.
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* stack,
                                                  std::size_t bytes);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** last_stack,
                                                   std::size_t* last_bytes);
}

namespace orderbase::replication::simulation {
namespace {

using Stack = std::array<char, std::size_t{112} << 10>;

// makecontext() cannot pass a pointer.
thread_local Scheduler* resuming_scheduler = nullptr;

bool has_sanitizer() {
  return __sanitizer_start_switch_fiber != nullptr;
}

}  // namespace

struct Scheduler::Fiber {
  ucontext_t context{};
  std::unique_ptr<Stack> stack;
  std::function<void()> work;
  std::uint64_t ticket = 0;
};

Scheduler::Scheduler() : outside_(std::make_unique<Fiber>()) {}
Scheduler::~Scheduler() = default;

void Scheduler::spawn(std::function<void()> work, Duration delay) {
  if (idle_.empty()) idle_.push_back(&add_fiber());
  Fiber& fiber = *idle_.back();
  idle_.pop_back();
  fiber.work = std::move(work);
  wake_at(fiber, now_ + delay);
}

Scheduler::Fiber& Scheduler::add_fiber() {
  Fiber* const fiber = fibers_.emplace_back(std::make_unique<Fiber>()).get();
  fiber->stack = std::make_unique_for_overwrite<Stack>();
  getcontext(&fiber->context);
  fiber->context.uc_stack.ss_sp = fiber->stack->data();
  fiber->context.uc_stack.ss_size = sizeof(Stack);
  makecontext(&fiber->context, fiber_main, 0);
  return *fiber;
}

// An idle fiber has nothing on its stack that needs to be destroyed.
void Scheduler::fiber_main() {
  Scheduler& scheduler = *resuming_scheduler;
  scheduler.finish_switch_to_fiber(nullptr);
  for (Fiber& fiber = *scheduler.running_;; scheduler.suspend()) {
    std::exchange(fiber.work, {})();
    scheduler.idle_.push_back(&fiber);
  }
}

void Scheduler::raise(Signal& signal) {
  signal.is_raised_ = true;
  if (signal.waiter_ != nullptr) wake_at(*std::exchange(signal.waiter_, nullptr), now_);
}

void Scheduler::sleep(Duration time) {
  const Duration end = now_ + std::max(time, Duration{});
  // A switch costs a system call, and is needless if this fiber would be the next to run.
  if (end <= limit_ && (wakeups_.empty() || end < wakeups_.top().at)) {
    now_ = end;
    return;
  }
  wake_at(*running_, end);
  suspend();
}

bool Scheduler::wait(Signal& signal, Duration timeout) {
  if (!signal.is_raised_) {
    signal.waiter_ = running_;
    sleep(timeout);
    signal.waiter_ = nullptr;
  }
  return std::exchange(signal.is_raised_, false);
}

void Scheduler::wake_at(Fiber& fiber, Duration time) {
  fiber.ticket = ++tickets_;
  wakeups_.push({time, fiber.ticket, &fiber});
}

void Scheduler::run_for(Duration time) {
  run_until(now_ + std::max(time, Duration{}));
  now_ = limit_;
}

void Scheduler::run_to_end() {
  run_until(Duration::max());
}

void Scheduler::run_until(Duration limit) {
  limit_ = limit;
  while (!wakeups_.empty() && wakeups_.top().at <= limit) {
    const Wakeup next = wakeups_.top();
    wakeups_.pop();
    if (next.ticket != next.fiber->ticket) continue;
    now_ = next.at;
    resume(*next.fiber);
  }
}

void Scheduler::resume(Fiber& fiber) {
  resuming_scheduler = this;
  running_ = &fiber;
  void* fake_stack = nullptr;
  if (has_sanitizer())
    __sanitizer_start_switch_fiber(&fake_stack, fiber.stack.get(), sizeof(Stack));
  swapcontext(&outside_->context, &fiber.context);
  if (has_sanitizer()) __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
  running_ = nullptr;
}

void Scheduler::suspend() {
  void* fake_stack = nullptr;
  if (has_sanitizer())
    __sanitizer_start_switch_fiber(&fake_stack, outside_stack_, outside_stack_bytes_);
  swapcontext(&running_->context, &outside_->context);
  finish_switch_to_fiber(fake_stack);
}

void Scheduler::finish_switch_to_fiber(void* fake_stack) {
  if (has_sanitizer())
    __sanitizer_finish_switch_fiber(fake_stack, &outside_stack_, &outside_stack_bytes_);
}

}  // namespace orderbase::replication::simulation
