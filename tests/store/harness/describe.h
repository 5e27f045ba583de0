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
// "fee shop platform GBP 1.00 settled 0.75 refunded 0.25", and "kept" if it is not refundable.
std::string describe(const Leg& leg);
std::string describe(const LegPosting& posting);  // "fee shop platform GBP -0.25"
std::string describe(const Hold& hold);           // "ann GBP 10.00"
std::string describe(const Account& account);     // "ann GBP -10.00 held 0"
std::string describe(const Rule& rule);
std::string describe(const PolicyChange& change);
// Returns "created", "unchanged", "updated" or the code of the refusal.
std::string describe(const Result<Outcome>& outcome);

std::string describe(const Command& command);
std::string describe(const OrderFilter& filter);
std::string describe(const ListQuery& query);
std::string describe(const LedgerQuery& query);
std::string describe(const AccountQuery& query);

// These add what describe() leaves out, and lists only if they are not empty.
std::string describe_fully(const Version& version);    // "... legs [...] holds [...] override"
std::string describe_fully(const Refund& refund);      // "... reason X items [mug 1] legs [fee 1]"
std::string describe_fully(const Balance& balance);    // "... held 5.00"
std::string describe_fully(const LedgerEntry& entry);  // "... ref A type order leg fee"

template <typename T>
Lines describe(const std::vector<T>& values) {
  Lines lines;
  for (const T& value : values) lines.push_back(describe(value));
  return lines;
}

template <typename T>
Lines describe_fully(const std::vector<T>& values) {
  Lines lines;
  for (const T& value : values) lines.push_back(describe_fully(value));
  return lines;
}

}  // namespace orderbase
