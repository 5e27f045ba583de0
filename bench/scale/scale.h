#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "base/result.h"

// The scale folder is the benchmark's --scale mode. The main thread runs it, and four threads send
// its batches. Its store is temporary.
namespace orderbase::bench {

// Grows one embedded store to a hundredth of `orders`, a tenth and all of them, and measures it at
// each size. Returns the report in Markdown.
Result<std::string> run_at_scale(std::uint64_t orders, const std::filesystem::path& scratch);

}  // namespace orderbase::bench
