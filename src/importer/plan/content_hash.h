#pragma once

#include <cstdint>
#include <string_view>

#include "base/text.h"

namespace orderbase::importer {

// Of a sequence of texts. It is a polynomial, so the parts of a file can be hashed apart and joined
// to the same value wherever they were cut. Stored refs depend on its values.
class ContentHash {
 public:
  void add(std::string_view text) {
    value_ = (times(value_, kBase) + hash_of(text) % kPrime) % kPrime;
    weight_ = times(weight_, kBase);
  }

  void append(const ContentHash& later) {
    value_ = (times(value_, later.weight_) + later.value_) % kPrime;
    weight_ = times(weight_, later.weight_);
  }

  std::uint64_t value() const { return value_; }

 private:
  static constexpr std::uint64_t kPrime = (std::uint64_t{1} << 61) - 1;
  static constexpr std::uint64_t kBase = 0x0F3A'91C4'7B2E'D865;

  static std::uint64_t times(std::uint64_t left, std::uint64_t right) {
    return static_cast<std::uint64_t>(static_cast<__uint128_t>(left) * right % kPrime);
  }

  std::uint64_t value_ = 0;
  std::uint64_t weight_ = 1;  // kBase to the power of the number of texts
};

}  // namespace orderbase::importer
