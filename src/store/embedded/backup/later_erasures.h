#pragma once

#include <cstdint>
#include <stop_token>

#include "base/result.h"
#include "store/embedded/folder/folder.h"

namespace orderbase::embedded::backup {

// Erases the orders of `past` that `present` erased at or after the position `fork`, up to which
// both have the same records. Returns how many orders it changed. No store may be open on either,
// and `present` is of no use afterwards. Disk failures are thrown.
//
// As after any erasure, the store strips the earlier versions once it is opened.
Result<std::uint64_t> apply_later_erasures(const Folder& past, const Folder& present, Position fork,
                                           const std::stop_token& stop);

}  // namespace orderbase::embedded::backup
