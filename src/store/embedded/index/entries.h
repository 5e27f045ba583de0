#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/decimal.h"
#include "store/embedded/log/dictionary.h"
#include "store/embedded/log/record.h"
#include "store/embedded/tree/category.h"
#include "store/embedded/tree/node.h"
#include "store/queries.h"

// The content of the entries in a party's tree. Texts in them are dictionary tokens.
//
//            category                     payload
//   list     role, type, symbol, status   the latest record's position; for a buyer, the seller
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

// The entries that a record adds to the trees of its buyer and its seller. Writes, replays,
// rebuilds and checks all derive them here. The record must outlive this object.
class RecordEntries {
 public:
  RecordEntries(const Record& record, const Dictionaries& dictionaries);

  void append_for(std::string_view party, std::string& run);

 private:
  const Record* record_;
  std::string category_;  // its first byte, the role, is set for each party
  std::string category_before_;
  std::string ledger_category_;
  std::string payload_;
  std::size_t sellers_payload_bytes_ = 0;
};

}  // namespace orderbase::embedded
