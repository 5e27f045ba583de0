#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "base/result.h"
#include "base/threads.h"
#include "http/exchange.h"

namespace orderbase::api {

// The number of I/O threads: one for each core, up to 16.
unsigned io_threads();

// Runs the slow part of a request, so that it does not block an I/O thread's other connections.
class WorkerPool {
 public:
  // A job either posts the reply to its exchange or returns the error to send.
  using Job = std::function<Result<>()>;

  WorkerPool(unsigned threads, std::size_t max_waiting) : threads_(threads, max_waiting) {}

  // Returns kOverloaded when the queue is full. A job is dropped if its client leaves before it
  // starts.
  Result<> submit(http::Exchange exchange, Job job);

  // Waits for the running jobs, and drops the queued ones.
  void stop() { threads_.stop(); }

 private:
  ThreadPool threads_;
};

// Remembers which kinds of read recently had a large reply. The request alone does not tell, since
// a page of 20 orders may have 8 KiB or 8 MiB. A kind is a hash, and a collision only sends a small
// read to the pool for large ones. Safe from any thread.
class LargeReplyTracker {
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
