#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/decimal.h"
#include "store/embedded/kind.h"
#include "store/embedded/record.h"
#include "store/embedded/tree_node.h"
#include "store/embedded/vocabulary.h"
#include "store/queries.h"

// What the entries of a party's tree mean. Texts in them are phrasebook tokens.
//
//            kind                         payload
//   list     role, type, symbol, status   where the latest version is; for a buyer, the seller
//   ledger   kLedger, symbol              the amount
namespace orderbase::embedded {

struct ListPayload {
  static ListPayload decode(const Entry& entry);

  Position position;
  std::string_view seller;
};

EntryKey entry_key(const OrderKey& key);
EntryKey entry_key(const LedgerKey& key);
LedgerKey ledger_key(const EntryKey& key);

// The runs that a record adds to the trees of its buyer and its seller. Writes, replays, rebuilds
// and checks all derive their entries here. The record must outlive it.
class Runs {
 public:
  Runs(const Record& record, const Vocabulary& vocabulary);

  void append_for(std::string_view party, std::string& run);

 private:
  const Record* record_;
  std::string kind_;  // its first byte is set for each party
  std::string kind_before_;
  std::string ledger_kind_;
  std::string payload_;
  std::size_t sellers_payload_bytes_ = 0;
};

}  // namespace orderbase::embedded
