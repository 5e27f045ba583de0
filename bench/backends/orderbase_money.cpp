#include <algorithm>
#include <chrono>
#include <utility>

#include <fmt/format.h>

#include "backends/http_connection.h"
#include "backends/money_backend.h"
#include "backends/servers.h"
#include "base/threads.h"
#include "client/client.h"
#include "client/messages.h"
#include "data/checkouts.h"

namespace orderbase::bench {
namespace {

// No name in the benchmark has a comma or a quote.
Result<Answer> account_rows(std::string_view csv) {
  constexpr std::string_view kHead = "\ufeffparty,symbol,balance,held,available\r\n";
  if (!csv.starts_with(kHead)) return failure("the trial balance starts with " + excerpt(csv));
  Answer rows;
  Row cells(1);
  for (const char next : csv.substr(kHead.size())) {
    if (next == '\n') {
      rows.push_back(std::exchange(cells, Row(1)));
    } else if (next == ',') {
      cells.emplace_back();
    } else if (next != '"' && next != '\r') {
      cells.back() += next;
    }
  }
  return rows;
}

class OrderbaseMoney : public MoneyBackend {
 public:
  explicit OrderbaseMoney(std::filesystem::path folder) : folder_(std::move(folder)) {}

  Result<> start() {
    server_ = TRY(OrderbaseServer::start(folder_, {}));
    client_ = TRY(client::Client::connect(server_.url()));
    return {};
  }

  Result<std::string> version() override { return program_version(); }

  Result<std::unique_ptr<Connection>> connect() override {
    return connect_to_orderbase(server_.port);
  }

  Result<> add_stock() override {
    const std::string rule = fmt::format(R"({{"prefix":"{}","min_balance":"0"}})", kStockPrefix);
    TRY(client::body_or_error(TRY(client_->forward("PUT", "/v1/rules/stock", rule, "", {}))));
    TRY(create(kStockedProducts, stock_order));
    return {};
  }

  Request hold(const CreateOrder& checkout) const override {
    return http_request(Create{checkout});
  }

  Request capture(OrderId id) const override {
    return http_patch("anything", fmt::format("/v1/orders/{}", id), R"({"status":"paid"})");
  }

  Result<TrialBalance> trial_balance() override {
    const auto started = std::chrono::steady_clock::now();
    const std::string csv = TRY(client_->get({"v1", "accounts"}, {{"format", "csv"}}));
    const Seconds time = std::chrono::steady_clock::now() - started;
    return TrialBalance{TRY(account_rows(csv)), time};
  }

  Result<> check_ledger() override {
    const VerifyReport report = TRY(client_->verify({}));
    if (report.differences == 0) return {};
    return failure(fmt::format("verify found {} differences", report.differences));
  }

  const OrderbaseServer* server() const override { return &server_; }

  Result<> restart() override {
    client_.reset();
    TRY(server_.process->stop());
    return start();
  }

  Result<std::vector<OrderId>> create(std::uint64_t count, const OrderSequence& order_at) override {
    constexpr std::size_t kThreads = 4;
    std::vector<OrderId> ids(count);
    const auto send_batch = [&](std::size_t number) -> Result<> {
      if (interrupted()) return failure("interrupted");
      const std::uint64_t first = number * kBatchSize;
      Batch batch;
      for (std::uint64_t index = first; index < std::min(first + kBatchSize, count); ++index)
        batch.commands.emplace_back(order_at(index));
      const std::vector<Result<Outcome>> outcomes = TRY(client_->write_and_wait(std::move(batch)));
      for (std::size_t i = 0; i < outcomes.size(); ++i) ids[first + i] = TRY(outcomes[i]).id;
      return {};
    };
    TRY(in_parallel((count + kBatchSize - 1) / kBatchSize, kThreads, send_batch));
    return ids;
  }

 private:
  std::filesystem::path folder_;
  OrderbaseServer server_;
  std::unique_ptr<client::Client> client_;
};

}  // namespace

Result<std::unique_ptr<MoneyBackend>> start_orderbase_money(const std::filesystem::path& folder) {
  auto orderbase = std::make_unique<OrderbaseMoney>(folder);
  TRY(orderbase->start());
  return orderbase;
}

}  // namespace orderbase::bench
