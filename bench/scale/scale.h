#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "base/result.h"

namespace orderbase::bench {

// Grows one embedded store to a hundredth of `orders`, a tenth and all of them, and measures it at
// each size. Returns the report in Markdown.
Result<std::string> run_at_scale(std::uint64_t orders, const std::filesystem::path& scratch);

}  // namespace orderbase::bench
