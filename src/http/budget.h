#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <utility>

#include "http/event_loop.h"

namespace orderbase::http {

// A limit on memory, in bytes, which the connections of all threads share.
class Budget {
 public:
  // A reservation, which ends when it is destroyed. The budget must outlive it.
  class Claim {
   public:
    Claim() = default;
    Claim(Claim&& other) noexcept { *this = std::move(other); }
    Claim& operator=(Claim&& other) noexcept {
      shrink_to(0);
      budget_ = other.budget_;
      size_ = std::exchange(other.size_, 0);
      return *this;
    }
    ~Claim() { shrink_to(0); }

    explicit operator bool() const { return size_ > 0; }
    std::size_t size() const { return size_; }

    void shrink_to(std::size_t size) {
      if (size < size_) budget_->used_ -= std::exchange(size_, size) - size;
    }

    // Whether the budget refused another claim in the last second.
    bool is_contended() const {
      return size_ > 0 && now() < budget_->last_shortage_.load() + std::chrono::seconds(1);
    }

   private:
    friend class Budget;
    Claim(Budget& budget, std::size_t size) : budget_(&budget), size_(size) {}

    Budget* budget_ = nullptr;
    std::size_t size_ = 0;
  };

  explicit Budget(std::size_t capacity) : capacity_(capacity) {}

  // Returns an empty claim if there is no room. An unused budget grants any size. The bytes of
  // `replaced` count as free.
  Claim try_claim(std::size_t size, const Claim* replaced = nullptr) {
    const std::size_t own = replaced != nullptr && replaced->budget_ == this ? replaced->size_ : 0;
    std::size_t used = used_.load();
    while (used == own || used - own + size <= capacity_) {
      if (used_.compare_exchange_weak(used, used + size)) return {*this, size};
    }
    last_shortage_ = now();
    return {};
  }

  bool is_exceeded() {
    if (used_ <= capacity_) return false;
    last_shortage_ = now();
    return true;
  }

  // Claims bytes that are already allocated, even if that exceeds the limit.
  Claim force_claim(std::size_t size) {
    used_ += size;
    return {*this, size};
  }

 private:
  std::size_t capacity_;
  std::atomic<std::size_t> used_ = 0;
  std::atomic<Instant> last_shortage_ = Instant::min();
};

}  // namespace orderbase::http
