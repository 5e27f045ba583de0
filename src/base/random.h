#pragma once

#include <cstdint>

namespace orderbase {

// From the system's entropy, for ids that must differ between processes.
std::uint64_t random_number();

}  // namespace orderbase
