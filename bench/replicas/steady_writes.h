#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "base/result.h"
#include "data/orders.h"
#include "measure/driver.h"

namespace orderbase::bench {

// Sends single creates at a light pace to each of several servers, from a thread for each, and
// records what became of them. A create that fails is not sent again.
class SteadyWrites {
 public:
  using Instant = std::chrono::steady_clock::time_point;

  struct Write {
    std::size_t server = 0;
    std::uint64_t index = 0;  // in the series of orders
    Instant sent_at;
    Instant answered_at;
    Result<Answer> id;
  };

  explicit SteadyWrites(const Orders& orders) : orders_(orders) {}

  // `server` is the caller's number for it.
  void start(std::size_t server, std::uint16_t port);
  // Gives up the write in flight.
  void stop(std::size_t server) { threads_.erase(server); }
  void stop_all() { threads_.clear(); }

  // Returns the writes that were answered or failed from that time on, in that order.
  std::vector<Write> since(Instant time) const;

 private:
  void send(std::size_t server, std::uint16_t port, const std::stop_token& stop);

  const Orders orders_;
  mutable std::mutex mutex_;
  std::uint64_t next_index_ = 0;
  std::vector<Write> writes_;
  std::map<std::size_t, std::jthread> threads_;
};

}  // namespace orderbase::bench
