#include "base/process_name.h"

#include <array>

#include <fmt/core.h>
#include <unistd.h>

#include "base/text.h"

namespace orderbase {

std::string process_name() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}:{}", check_name(host.data(), "host") ? host.data() : "host", getpid());
}

}  // namespace orderbase
