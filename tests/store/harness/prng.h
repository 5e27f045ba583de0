#pragma once

#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <iterator>
#include <random>
#include <string>
#include <vector>

namespace orderbase {

// Random choices that are the same for a seed with any standard library.
class Prng {
 public:
  explicit Prng(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t next() { return engine_(); }
  // Both ends are included.
  int between(int low, int high) { return low + static_cast<int>(next() % (high - low + 1)); }
  bool percent(int chance) { return between(1, 100) <= chance; }

  std::string one_of(std::initializer_list<const char*> choices) { return among(choices); }

  template <typename Range>
  const typename Range::value_type& among(const Range& choices) {
    return *std::next(choices.begin(), next() % choices.size());
  }

 private:
  std::mt19937_64 engine_;
};

// The seeds that a random test runs: `usual` of them from 1, unless the environment variables
// ORDERBASE_TEST_SEEDS (how many) and ORDERBASE_TEST_FIRST_SEED say otherwise.
inline std::vector<std::uint64_t> seeds(std::uint64_t usual) {
  const auto setting = [](const char* name, std::uint64_t fallback) -> std::uint64_t {
    const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets one
    return text == nullptr ? fallback : std::stoull(text);
  };
  std::vector<std::uint64_t> all(setting("ORDERBASE_TEST_SEEDS", usual));
  std::uint64_t seed = setting("ORDERBASE_TEST_FIRST_SEED", 1);
  for (std::uint64_t& each : all) each = seed++;
  return all;
}

}  // namespace orderbase
