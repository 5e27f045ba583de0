#pragma once

#include <string>

namespace orderbase {

// "host:pid", which tells operators who holds a lease.
std::string process_name();

}  // namespace orderbase
