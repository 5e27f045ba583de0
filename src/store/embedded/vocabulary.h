#pragma once

#include <array>
#include <cstdint>

#include "kv/database.h"
#include "store/embedded/phrasebook.h"

namespace orderbase::embedded {

// A store's phrasebooks. There are three so that a flood of one kind of text leaves room for the
// others. Buyers, refs and details are never in one.
class Vocabulary {
 public:
  explicit Vocabulary(kv::Database& db);

  // Adds what the books have learnt since the last call, for the commit that first uses it.
  void stage(kv::Batch& batch);

  Phrasebook labels;  // types, symbols and statuses
  Phrasebook sellers;
  Phrasebook products;  // SKUs and item names

 private:
  std::array<Phrasebook*, 3> books() { return {&labels, &sellers, &products}; }

  kv::Family family_;
  std::array<std::uint32_t, 3> saved_{};
};

}  // namespace orderbase::embedded
