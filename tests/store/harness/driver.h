#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/expectations.h"
#include "store/harness/describe.h"
#include "store/harness/stores.h"

namespace orderbase {

// The fields of a create, with defaults: ten pounds from ann to the shop.
struct Draft {
  std::optional<std::string> ref;
  std::string buyer = "ann";
  std::string seller = "shop";
  std::optional<std::string> type;
  std::string symbol = "GBP";
  std::string amount = "10.00";
  std::optional<std::string> status;
  std::optional<std::string> refunded;
  std::optional<Items> items;
  std::optional<std::string> detail;
  std::optional<Timestamp> created_at;
  std::optional<Timestamp> updated_at;
  bool require_funds = false;
  bool overrides = false;
  std::optional<bool> hold;
  std::optional<Timestamp> expires_at;
  std::optional<std::vector<LegRequest>> legs;
  std::optional<Lines> tags;
};

CreateOrder create(const Draft& draft = {});
// Returns a create with on_conflict=update, and with the ref "m" if the draft has none.
CreateOrder mirror(const Draft& draft);
Items one_item(std::string_view sku, std::string_view price);
// Returns an atomic batch with this ref.
Batch batch_with_ref(std::string ref, std::vector<Command> commands);
// Returns a detail of about this size.
std::string padding(std::size_t bytes);

// Runs a store in a temporary folder, on a clock that only set_time() moves. Methods that return no
// Result end the test if the store refuses.
class Driver {
 public:
  static constexpr Timestamp kNow = 1'000'000;

  explicit Driver(StoreKind kind);
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver();

  // Changes take effect when the store is next opened.
  Opening& opening() { return opening_; }
  // Opens the store if it is closed.
  Store& store();
  Result<> open();
  void close() { store_.reset(); }
  void reopen();

  Timestamp now() const { return now_; }
  void set_time(Timestamp now) { now_ = now; }

  Result<Outcome> send(Command command);
  std::string effect_of(Command command) { return describe(send(std::move(command))); }
  // Sends a command that must be accepted, and returns the order after it.
  Order put(Command command);
  // Sends the commands in batches of a few hundred.
  std::vector<OrderId> put_all(const std::vector<Command>& commands);

  Order get(OrderId id) { return must(store().get(id)); }
  // These follow the cursors to the last page.
  std::vector<Order> list_all(ListQuery query);
  std::vector<LedgerEntry> entries_all(LedgerQuery query);
  std::vector<Account> accounts_all(AccountQuery query);
  std::vector<Order> changes_since(std::string cursor, std::size_t limit = 1000);

  std::uint64_t total(const OrderFilter& filter);
  Lines balances(std::string_view party, std::optional<Timestamp> before = std::nullopt);
  // Returns the party's entries, oldest first.
  Lines ledger(const std::string& party);
  // Runs verify, and returns the differences that it finds.
  Lines differences();

 private:
  StoreKind kind_;
  Opening opening_;
  std::atomic<Timestamp> now_ = kNow;
  std::unique_ptr<Store> store_;
};

}  // namespace orderbase
