#pragma once

#include <cstdint>
#include <ostream>

#include "generator/generator.h"

namespace orderbase::cli {

enum class FileFormat : std::uint8_t {
  kJsonLines,  // the body of a create on each line
  kCsv,        // an item on each row, under names that `import` knows
};

// Writes the generator's first `count` orders, or stops when the stream fails.
void write_orders(std::ostream& out, const generator::Generator& generator, std::uint64_t count,
                  FileFormat format);

}  // namespace orderbase::cli
