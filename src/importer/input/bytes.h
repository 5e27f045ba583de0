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

  // How many it has put at the start of `into`: none only at the end.
  virtual Result<std::size_t> read(std::span<char> into) = 0;
};

// The source, unpacked. Only a plain one can start at an offset. Damage and a missing end are
// errors that give their position in the file.
Result<std::unique_ptr<Bytes>> open_bytes(const Source& source, std::uint64_t offset = 0);

// In the order that Source::member counts. A folder's name ends with a slash.
Result<std::vector<std::string>> zip_entries(const Source& zip);

}  // namespace orderbase::importer
