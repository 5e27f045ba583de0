#pragma once

#include <string>
#include <vector>

#include "base/expectations.h"
#include "orders/command.h"
#include "store/store.h"

// These format a store's answers as text. Comparing texts also compares the number of decimals, and
// makes a failure readable.
namespace orderbase {

// The text of an order has every public field.
std::string describe(const Order& order);
std::string describe(const Items& items);
std::string describe(const Version& version);    // "1000 paid 10.00"
std::string describe(const Refund& refund);      // "1000 back-1 2.50", with "-" for no ref
std::string describe(const Balance& balance);    // "GBP -10.00"
std::string describe(const Count& count);        // "paid 3"
std::string describe(const LedgerEntry& entry);  // "1000 shop GBP -10.00 = -25.00"
std::string describe(const LedgerKey& key);
std::string describe(const Difference& difference);
// Returns "created", "unchanged", "updated" or the code of the refusal.
std::string describe(const Result<Outcome>& outcome);

std::string describe(const Command& command);
std::string describe(const OrderFilter& filter);
std::string describe(const ListQuery& query);
std::string describe(const LedgerQuery& query);

template <typename T>
Lines describe(const std::vector<T>& values) {
  Lines lines;
  for (const T& value : values) lines.push_back(describe(value));
  return lines;
}

}  // namespace orderbase
