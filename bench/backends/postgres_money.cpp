#include <map>
#include <utility>

#include <fmt/format.h>

#include "backends/money_backend.h"
#include "backends/postgres_server.h"
#include "backends/sql.h"
#include "data/checkouts.h"
#include "data/columns.h"

namespace orderbase::bench {
namespace {

Result<std::string> read_checkout_script(std::string_view name) {
  return read_file(std::filesystem::path(ORDERBASE_BENCH_SQL) / "postgres/checkout" / name);
}

class PostgresMoney : public MoneyBackend {
 public:
  PostgresMoney(PostgresServer server, std::map<std::string, std::string> statements)
      : server_(std::move(server)), statements_(std::move(statements)) {}

  Result<std::string> version() override { return server_.version(); }
  Result<std::unique_ptr<Connection>> connect() override { return server_.connect(statements_); }

  Result<> add_stock() override {
    std::vector<std::string> products;
    products.reserve(kStockedProducts);
    while (products.size() < kStockedProducts)
      products.push_back(stock_order(products.size()).symbol);
    const std::string array = fmt::format("{{{}}}", fmt::join(products, ","));
    TRY(answer_to(TRY(connect()), {"stock", {array, std::to_string(kUnitsInStock)}}));
    return {};
  }

  Request hold(const CreateOrder& checkout) const override {
    const LegRequest& stock = stock_leg(checkout);
    return {"hold",
            {*checkout.ref, checkout.buyer, checkout.seller, type_of(checkout), checkout.symbol,
             checkout.amount.to_string(), items_json(*checkout.items), *checkout.detail,
             commission_leg(checkout).amount.to_string(), *stock.symbol, stock.amount.to_string()},
            1};
  }

  Request capture(OrderId id) const override { return {"capture", {std::to_string(id)}, 1}; }

  Result<TrialBalance> trial_balance() override {
    return TrialBalance{TRY(server_.execute(TRY(read_checkout_script("accounts.sql"))))};
  }

  Result<> check_ledger() override {
    const std::string differences =
        TRY(single_value(TRY(server_.execute(TRY(read_checkout_script("differences.sql"))))));
    if (differences == "0") return {};
    return failure(fmt::format("the ledger has {} differences", differences));
  }

 private:
  PostgresServer server_;
  std::map<std::string, std::string> statements_;
};

}  // namespace

Result<std::unique_ptr<MoneyBackend>> start_postgres_money(const std::filesystem::path& folder) {
  const SqlScripts scripts = TRY(SqlScripts::read("postgres"));
  PostgresServer server = TRY(PostgresServer::start(folder, scripts.settings));
  TRY(server.execute(scripts.schema + TRY(read_checkout_script("schema.sql"))));
  auto statements = named_statements(TRY(read_checkout_script("statements.sql")));
  return std::make_unique<PostgresMoney>(std::move(server), std::move(statements));
}

}  // namespace orderbase::bench
