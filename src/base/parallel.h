#pragma once

#include <cstddef>
#include <functional>

#include "base/result.h"

namespace orderbase {

// Calls `work` with 0 to count - 1 on that many threads. After an error it starts no more calls,
// and returns the error of the lowest number, so that the same input gives the same one.
Result<> in_parallel(std::size_t count, std::size_t threads,
                     const std::function<Result<>(std::size_t)>& work);

}  // namespace orderbase
