#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace orderbase::generator {

template <typename T>
struct Weighted {
  T value;
  std::uint64_t percent;
};

// SplitMix64 with integer-only draws. The standard distributions and floating-point functions
// differ between platforms, and engines are too slow to seed for every order.
class Random {
 public:
  // Each pair of numbers starts an unrelated stream.
  Random(std::uint64_t seed, std::uint64_t stream) : state_(mix(mix(seed) + stream)) {}

  std::uint64_t below(std::uint64_t bound) { return next() % bound; }

  bool chance(double share) { return static_cast<double>(next() >> 11) < share * 0x1p53; }

  // Returns a number below `count`, with a probability proportional to about 1 / (head + number).
  // This is Zipf's law with a flat top of width `head`. Each band of numbers is twice as wide as
  // the one before, and equally likely.
  std::uint64_t skewed(std::uint64_t count, std::uint64_t head) {
    const std::uint64_t end = head + count;
    const std::uint64_t whole_bands = std::bit_width(end / head) - 1U;
    const std::uint64_t widest = head << whole_bands;
    const std::uint64_t draw = below(whole_bands * widest + (end - widest));
    const std::uint64_t band = draw / widest;
    return (head << band) + (draw % widest >> (whole_bands - band)) - head;
  }

  template <typename T, std::size_t kSize>
  const T& any_of(const std::array<T, kSize>& choices) {
    return choices[below(kSize)];
  }

  // The percentages add up to 100.
  template <typename T, std::size_t kSize>
  const T& weighted(const std::array<Weighted<T>, kSize>& choices) {
    std::uint64_t draw = below(100);
    for (const Weighted<T>& choice : choices) {
      if (draw < choice.percent) return choice.value;
      draw -= choice.percent;
    }
    return choices.back().value;
  }

 private:
  static std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  std::uint64_t next() { return mix(state_ += 0x9e3779b97f4a7c15); }

  std::uint64_t state_;
};

}  // namespace orderbase::generator
