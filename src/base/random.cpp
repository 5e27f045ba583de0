#include "base/random.h"

#include <random>

namespace orderbase {

std::uint64_t random_number() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>()(entropy);
}

}  // namespace orderbase
