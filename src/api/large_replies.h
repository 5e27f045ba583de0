#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>

namespace orderbase::api {

// Remembers which kinds of read lately had a large reply, since nothing in a request tells: a page
// of 20 orders may have 8 KiB or 8 MiB. A kind is a hash, and a collision only sends a small read
// the way of the large ones. Safe from any thread.
class LargeReplies {
 public:
  using Instant = std::chrono::steady_clock::time_point;

  bool is_expected(std::uint64_t kind, Instant now) const {
    return now < until_[kind % kKinds].load();
  }

  void note(std::uint64_t kind, std::size_t reply_bytes) {
    if (reply_bytes > kLargeBytes) until_[kind % kKinds] = Instant::clock::now() + kRememberedFor;
  }

 private:
  static constexpr std::size_t kKinds = 4096;
  static constexpr std::size_t kLargeBytes = std::size_t{256} << 10;
  static constexpr std::chrono::seconds kRememberedFor{60};

  std::array<std::atomic<Instant>, kKinds> until_{};
};

}  // namespace orderbase::api
