#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <utility>

#include "http/event_loop.h"

namespace orderbase::http {

// Bytes of memory that the connections of all threads share.
class Budget {
 public:
  // Gives its bytes back when it is destroyed, which must be before the budget is.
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

    // Whether someone was short of these bytes in the last second.
    bool is_wanted() const {
      return size_ > 0 && now() < budget_->last_shortage_.load() + std::chrono::seconds(1);
    }

   private:
    friend class Budget;
    Claim(Budget& budget, std::size_t size) : budget_(&budget), size_(size) {}

    Budget* budget_ = nullptr;
    std::size_t size_ = 0;
  };

  explicit Budget(std::size_t capacity) : capacity_(capacity) {}

  // An empty claim if there is no room. An unused budget has room for anything.
  // Room that `replaced` has counts as free.
  Claim try_claim(std::size_t size, const Claim* replaced = nullptr) {
    const std::size_t own = replaced != nullptr && replaced->budget_ == this ? replaced->size_ : 0;
    std::size_t used = used_.load();
    while (used == own || used - own + size <= capacity_) {
      if (used_.compare_exchange_weak(used, used + size)) return {*this, size};
    }
    last_shortage_ = now();
    return {};
  }

  bool is_overdrawn() {
    if (used_ <= capacity_) return false;
    last_shortage_ = now();
    return true;
  }

  // For bytes that are held whether there is room or not.
  Claim overdraw(std::size_t size) {
    used_ += size;
    return {*this, size};
  }

 private:
  std::size_t capacity_;
  std::atomic<std::size_t> used_ = 0;
  std::atomic<Instant> last_shortage_ = Instant::min();
};

}  // namespace orderbase::http
