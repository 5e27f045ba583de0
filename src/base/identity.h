#pragma once

#include <cstdint>
#include <string>

// Values that tell one process, or one run of it, from another.
namespace orderbase {

// Returns a number from the system's entropy, for ids that must differ between processes.
std::uint64_t random_number();

// Returns "host:pid", which tells operators who holds a lease.
std::string process_name();

}  // namespace orderbase
