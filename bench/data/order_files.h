#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string_view>

#include "base/result.h"
#include "data/orders.h"
#include "system/process.h"

namespace orderbase::bench {

// The folder to import, relative to the importer's working folder.
inline constexpr std::string_view kImportFolder = "files";

struct FileShape {
  std::uint64_t orders = 0;
  std::uint64_t files = 1;
  std::size_t row_bytes = 0;  // a column of notes pads shorter rows to this
};

// Creates `folder` with CSV files of one order a row. Items and detail are JSON, as for the peers.
Result<> write_order_files(const std::filesystem::path& folder, const Orders& orders,
                           FileShape shape);

// Waits for `orderbase import --json`, which must have created that many orders.
Result<> check_import(Process& importer, std::uint64_t orders);

}  // namespace orderbase::bench
