#include "base/identity.h"

#include <array>
#include <random>

#include <fmt/core.h>
#include <unistd.h>

#include "base/text.h"

namespace orderbase {

std::uint64_t random_number() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>()(entropy);
}

std::string process_name() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}:{}", check_name(host.data(), "host") ? host.data() : "host", getpid());
}

}  // namespace orderbase
