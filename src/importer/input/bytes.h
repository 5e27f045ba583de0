#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "importer/input/source.h"

namespace orderbase::importer {

class Bytes {
 public:
  Bytes() = default;
  Bytes(const Bytes&) = delete;
  Bytes& operator=(const Bytes&) = delete;
  virtual ~Bytes() = default;

  // Fills the start of `into` and returns the number of bytes, which is 0 only at the end.
  virtual Result<std::size_t> read(std::span<char> into) = 0;
};

// Opens the source's decompressed bytes. Only an uncompressed source can start at an offset. A
// damaged or cut-off archive gives an error with the position.
Result<std::unique_ptr<Bytes>> open_bytes(const Source& source, std::uint64_t offset = 0);

// Lists the entries in the order that Source::member counts. A folder's name ends with a slash.
Result<std::vector<std::string>> zip_entries(const Source& zip);

}  // namespace orderbase::importer
