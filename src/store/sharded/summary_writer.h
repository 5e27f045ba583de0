#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "store/sharded/engine.h"
#include "store/sharded/summaries.h"

namespace orderbase::sharded {

// Writes entries, and keeps their summaries in step. All the changes that one summary gets in a
// transaction are one write, so a hot seller is not a hot row.
class SummaryWriter {
 public:
  // An entry's effect on the summaries over it.
  struct Edit {
    Place place;
    std::size_t rank = 0;     // of an entry that is new
    bool recomputes = false;  // the summaries are not to be trusted
    std::string kind;
    Decimal change;
  };

  SummaryWriter(Transaction& transaction, const Shape& shape)
      : transaction_(&transaction), shape_(shape) {}

  void add(const Section& section, Row entry);
  void replace(const Section& section, const Row& before, Row after);
  // These two are for repairs, when what the summaries have counted is not known.
  void overwrite(const Section& section, Row entry);
  void remove(const Section& section, const Key& key);

  // Once, before the commit.
  void finish();

 private:
  Edit& edit_of(const Section& section, const Row& entry);
  Edit& count(const Section& section, const Row& entry);

  Transaction* transaction_;
  Shape shape_;
  std::map<std::string, std::array<std::vector<Edit>, 2>> edits_;  // by party and section
};

}  // namespace orderbase::sharded
