#pragma once

#include <cstddef>

namespace orderbase::sharded {

// Which entries end a summary. It is part of the stored format: only tests change it.
struct Shape {
  int first_level_bits = 8;  // one entry in 2^8 ends a summary of the first level
  int next_level_bits = 5;   // one of those in 2^5 also ends one of the next
  std::size_t max_tally_bytes = std::size_t{256} << 10;
};

}  // namespace orderbase::sharded
