#pragma once

#include <cstdint>
#include <vector>

#include "kv/database.h"
#include "store/embedded/page.h"

namespace orderbase::embedded {

// Each opening of a store is an epoch with a random number. A position means the same only in
// stores that share its epoch up to there, which tells a feed cursor of this store from one of a
// copy that has since gone its own way.
class Epochs {
 public:
  // Begins the next, durably.
  Epochs(kv::Database& db, Position log_end);

  std::uint64_t current() const { return epochs_.back().number; }
  // Whether this store's log had reached `position` in that epoch.
  bool includes(std::uint64_t number, Position position, Position log_end) const;

 private:
  struct Epoch {
    std::uint64_t number;
    Position start;
  };

  std::vector<Epoch> epochs_;
};

}  // namespace orderbase::embedded
