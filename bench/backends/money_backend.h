#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backends/servers.h"
#include "base/result.h"
#include "data/query.h"
#include "measure/connection.h"
#include "measure/driver.h"

namespace orderbase::bench {

struct TrialBalance {
  Answer rows;     // as AccountModel::check() takes them
  Seconds time{};  // from the request to the last byte; a peer need not measure it
};

using OrderSequence = std::function<CreateOrder(std::uint64_t index)>;

// A running server for the orders of data/checkouts.h, which starts with an empty store.
class MoneyBackend {
 public:
  virtual ~MoneyBackend() = default;

  virtual Result<std::string> version() = 0;
  virtual Result<std::unique_ptr<Connection>> connect() = 0;

  // Stocks every product, and gives each stock a floor of zero.
  virtual Result<> add_stock() = 0;
  // Answered with the order's id. Past a floor, the error's message has "insufficient_funds".
  virtual Request hold(const CreateOrder& checkout) const = 0;
  virtual Request capture(OrderId id) const = 0;

  virtual Result<TrialBalance> trial_balance() = 0;
  // Has the server check that its ledger entries agree with its orders and its balances.
  virtual Result<> check_ledger() = 0;

  // Peers need not implement the rest. The server is valid until restart().
  virtual const OrderbaseServer* server() const { return nullptr; }
  virtual Result<> restart() { return failure("restarts are not measured here"); }
  // Creates orders in batches, and returns their ids. Several threads call `order_at`.
  virtual Result<std::vector<OrderId>> create(std::uint64_t /*count*/,
                                              const OrderSequence& /*order_at*/) {
    return failure("batches are not measured here");
  }
};

// Each keeps all its files in `folder`. Orderbase has its default settings.
Result<std::unique_ptr<MoneyBackend>> start_orderbase_money(const std::filesystem::path& folder);
Result<std::unique_ptr<MoneyBackend>> start_postgres_money(const std::filesystem::path& folder);

}  // namespace orderbase::bench
