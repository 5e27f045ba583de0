#pragma once

#include <cstdint>
#include <utility>

#include "base/result.h"

namespace orderbase::bench {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_;
};

// A loopback port that nothing listens on just now.
Result<std::uint16_t> free_port();

// A non-blocking connection that sends small writes at once.
Result<Descriptor> connect_to_loopback(std::uint16_t port);

}  // namespace orderbase::bench
