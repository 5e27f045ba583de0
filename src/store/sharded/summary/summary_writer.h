#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "store/sharded/engine/engine.h"
#include "store/sharded/summary/summaries.h"

namespace orderbase::sharded {

// Writes entries and updates their summaries. Each summary is written once in a transaction,
// however many of its entries change, so a busy seller does not cause many writes to one row.
class SummaryWriter {
 public:
  // The effect of one changed entry on the summaries that cover it.
  struct Edit {
    EntryKey entry_key;
    std::size_t height = 0;   // set only for a new entry
    bool recomputes = false;  // rebuild the summaries from the level below
    std::string group;
    Decimal change;
  };

  SummaryWriter(Transaction& transaction, const SummaryShape& shape)
      : transaction_(&transaction), shape_(shape) {}

  void add(const PartyIndex& index, Row entry);
  void replace(const PartyIndex& index, const Row& before, Row after);
  // Repairs use these two, because they do not know what the summaries have counted.
  void overwrite(const PartyIndex& index, Row entry);
  void remove(const PartyIndex& index, const Key& key);

  // Writes the summaries. Call it once, before the commit.
  void finish();

 private:
  Edit& edit_of(const PartyIndex& index, const Row& entry);
  Edit& count(const PartyIndex& index, const Row& entry);

  Transaction* transaction_;
  SummaryShape shape_;
  // By party and index.
  std::map<std::string, std::array<std::vector<Edit>, kPartyIndexes.size()>> edits_;
};

}  // namespace orderbase::sharded
