#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace orderbase::kv {

// A value of a kSummed family: a sparse array of integers, added element by element.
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

  // Sorted by index.
  const std::vector<Term>& terms() const { return terms_; }
  std::string encoded() const;

 private:
  std::vector<Term> terms_;
};

}  // namespace orderbase::kv
