#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace orderbase::kv {

// A value that a kSummed family can add to: integers by index, of which most may be zero.
class Sums {
 public:
  struct Term {
    std::uint64_t index;
    std::int64_t value;
  };

  // Sums wrap around, so any order of adding gives the same result.
  void add(std::uint64_t index, std::int64_t value);
  // Throws MalformedBytes.
  void add_encoded(std::string_view bytes);
  void clear() { terms_.clear(); }

  // By rising index.
  const std::vector<Term>& terms() const { return terms_; }
  std::string encoded() const;

 private:
  std::vector<Term> terms_;
};

}  // namespace orderbase::kv
