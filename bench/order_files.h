#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string_view>

#include "base/result.h"
#include "orders.h"
#include "process.h"

namespace orderbase::bench {

// In the folder where an importer runs, the one that it is to import.
inline constexpr std::string_view kImportFolder = "files";

struct FileShape {
  std::uint64_t orders = 0;
  std::uint64_t files = 1;
  std::size_t row_bytes = 0;  // a column of notes pads shorter rows to this
};

// Makes `folder`, with CSV files of one order a row. Items and detail are JSON, as in the peers'.
Result<> write_order_files(const std::filesystem::path& folder, const Orders& orders,
                           FileShape shape);

// Waits for `orderbase import --json`, which must have created that many orders.
Result<> check_import(Process& importer, std::uint64_t orders);

}  // namespace orderbase::bench
