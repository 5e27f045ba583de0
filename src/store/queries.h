#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/decimal.h"
#include "base/result.h"
#include "base/time.h"
#include "orders/order.h"
#include "orders/postings.h"

// The queries that a store takes, and their results.
namespace orderbase {

enum class Direction : std::uint8_t { kNewestFirst, kOldestFirst };

struct TimeRange {
  std::optional<Timestamp> from;  // inclusive
  std::optional<Timestamp> to;    // exclusive
};

// An order must match every part that is given. A list needs a party, a ref or a tag.
struct OrderFilter {
  std::optional<std::string> buyer;
  std::optional<std::string> seller;
  std::optional<std::string> party;  // on either side
  std::optional<std::string> ref;
  std::vector<std::string> types;  // any of them; none means all
  std::vector<std::string> symbols;
  std::vector<std::string> statuses;
  TimeRange created;
  std::optional<std::string> tag;

  bool matches(const Order& order) const;
};

inline bool is_any_of(const std::vector<std::string>& values, std::string_view value) {
  return values.empty() || std::ranges::find(values, value) != values.end();
}

inline bool OrderFilter::matches(const Order& order) const {
  return (!buyer || order.buyer == buyer) && (!seller || order.seller == seller) &&
         (!party || order.buyer == party || order.seller == party) && (!ref || order.ref == ref) &&
         is_any_of(types, order.type) && is_any_of(symbols, order.symbol) &&
         is_any_of(statuses, order.status()) &&
         (!created.from || order.created_at >= *created.from) &&
         (!created.to || order.created_at < *created.to) &&
         (!tag || std::ranges::find(order.tags, *tag) != order.tags.end());
}

// Refuses a filter that names no buyer, seller, party, ref or tag, because no index covers it.
Result<> check_list_filter(const OrderFilter& filter);

// The sort key of an order in a list.
struct OrderKey {
  Timestamp created_at = 0;
  OrderId id = 0;

  auto operator<=>(const OrderKey&) const = default;
};

struct ListQuery {
  OrderFilter filter;
  Direction direction = Direction::kNewestFirst;
  std::optional<OrderKey> after;  // the last order of the page before
  std::uint64_t skip = 0;
  std::size_t limit = 20;
  bool with_total = false;
};

struct OrderPage {
  std::vector<Order> orders;           // fewer than the limit once they fill kMaxPageBytes
  bool has_more = false;               // true only if the next page has an order
  std::optional<std::uint64_t> total;  // counts all matches, on any page
};

// Ends a page of orders before its JSON passes kMaxPageBytes. The first order always fits.
class PageBudget {
 public:
  bool admits(const Order& order);

 private:
  static constexpr std::size_t kEnvelopeBytes = 256;  // the cursor, the total and their keys

  std::size_t used_ = kEnvelopeBytes;
};

enum class CountBy : std::uint8_t { kStatus, kType, kSymbol };

struct Count {
  std::string value;
  std::uint64_t count = 0;

  bool operator==(const Count&) const = default;
};

struct Balance {
  std::string symbol;
  Decimal balance;
  Decimal held;  // zero in a past balance

  Decimal available() const { return balance - held; }
};

// The sort key of an account.
struct AccountKey {
  std::string party;
  std::string symbol;

  auto operator<=>(const AccountKey&) const = default;
};

struct Account {
  std::string party;
  Balance balance;
};

struct AccountQuery {
  std::string prefix;                // of the party
  std::vector<std::string> symbols;  // any of them; none means all
  std::optional<Timestamp> before;   // as for balances()
  std::optional<AccountKey> after;   // the last account of the page before
  std::size_t limit = 20;            // a stream may ask for more than kMaxPageSize
};

struct AccountPage {
  std::vector<Account> accounts;  // `limit` of them, unless it is the last page
  bool has_more = false;          // true only if the next page has an account
};

// The sort key of an entry in a party's ledger.
struct LedgerKey {
  Timestamp at = 0;
  OrderId order_id = 0;
  std::uint32_t version = 0;
  Side side = Side::kDebit;
  std::uint32_t line = 0;  // as in PostedEntry

  auto operator<=>(const LedgerKey&) const = default;
};

struct LedgerEntry {
  LedgerKey key;
  std::string counterparty;
  std::string symbol;
  Decimal amount;                  // negative for a debit
  Decimal balance;                 // in this symbol, after this entry
  std::optional<std::string> ref;  // the order's
  std::string type;
  std::optional<std::string> leg;
};

struct LedgerQuery {
  std::string party;
  std::vector<std::string> symbols;  // any of them; none means all
  TimeRange at;
  Direction direction = Direction::kNewestFirst;
  std::optional<LedgerKey> after;  // the last entry of the page before
  std::size_t limit = 20;
};

struct LedgerPage {
  std::vector<LedgerEntry> entries;
  bool has_more = false;
};

struct ChangePage {
  std::vector<Order> orders;  // fewer than the limit once they fill kMaxPageBytes
  std::string next_cursor;    // safe in a URL as it is
  bool caught_up = false;
  // The orders that belong in the page but cannot be read. The feed delivers each after its repair.
  std::vector<OrderId> damaged;

  bool is_empty() const { return orders.empty() && damaged.empty(); }
};

// One mismatch between derived data and the orders.
struct Difference {
  // "list entry", "ledger entry", "summary", "ref", "node", "pointer", "copy", "hold", "tag",
  // "expiry" or "order"
  std::string what;
  std::string party;  // empty unless a rebuild of that party alone would repair it
  std::string description;
};

enum class VerifyKind : std::uint8_t {
  kFull,
  kIncremental,  // the orders that have changed since the last full or incremental one
  kContinuous,   // those changed since the last continuous one, after a delay for the relay
};

inline std::string_view name_of(VerifyKind kind) {
  if (kind == VerifyKind::kFull) return "full";
  return kind == VerifyKind::kIncremental ? "incremental" : "continuous";
}

inline constexpr std::uint64_t kMaxVerifyRate = 1'000'000'000;

struct VerifyOptions {
  VerifyKind kind = VerifyKind::kFull;
  bool repairs = false;
  std::uint64_t rate = 0;  // the most rows a second that a sharded store reads; 0 for no limit
};

// What the orders of one symbol add up to.
struct SymbolTotal {
  std::string symbol;
  std::uint64_t orders = 0;
  Decimal amount;
  Decimal settled;
};

struct VerifyReport {
  static constexpr std::size_t kMaxExamples = 100;

  std::uint64_t orders = 0;
  std::uint64_t differences = 0;
  std::uint64_t repaired = 0;
  std::vector<Difference> examples;
  std::vector<SymbolTotal> totals;  // of the orders that were checked, by symbol in byte order
};

struct RebuildReport {
  std::uint64_t orders = 0;
};

}  // namespace orderbase
