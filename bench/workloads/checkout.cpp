#include <memory>
#include <utility>

#include "data/checkouts.h"
#include "measure/traffic.h"
#include "workloads/money.h"
#include "workloads/workloads.h"

namespace orderbase::bench {
namespace {

// Sends a hold, and then captures the order whose id comes back. The driver sees one request.
class CheckoutConnection : public Connection {
 public:
  CheckoutConnection(const MoneyBackend& backend, std::unique_ptr<Connection> connection)
      : backend_(backend), connection_(std::move(connection)) {}

  int socket() const override { return connection_->socket(); }

  Result<IoState> send(const Request& hold, ReplyMode mode) override {
    mode_ = mode;
    is_capturing_ = false;
    return go_on(TRY(connection_->send(hold, ReplyMode::kAnswer)));
  }

  Result<IoState> resume() override { return go_on(TRY(connection_->resume())); }
  Result<Answer> take_answer() override { return connection_->take_answer(); }

 private:
  Result<IoState> go_on(IoState state) {
    if (state != IoState::kDone || is_capturing_) return state;
    is_capturing_ = true;
    capture_ = backend_.capture(std::stoull(TRY(connection_->take_answer()).at(0).at(0)));
    return connection_->send(capture_, mode_);
  }

  const MoneyBackend& backend_;
  std::unique_ptr<Connection> connection_;
  ReplyMode mode_ = ReplyMode::kStatus;
  bool is_capturing_ = false;
  Request capture_;
};

// Holds all that is left of one product, and expects a hold of one more unit to be refused.
Result<> check_floor(MoneyBackend& backend, AccountModel& model, CreateOrder order) {
  LegRequest& stock = stock_leg(order);
  stock.amount = model.balance({*stock.from, *stock.symbol});
  TRY(answer_to(TRY(backend.connect()), backend.hold(order)));
  model.add_held(order);

  order.ref = "one-too-many";
  stock.amount = Decimal(1);
  const Result<Answer> answer = answer_to(TRY(backend.connect()), backend.hold(order));
  if (answer) return failure("wrong answer: a hold took a stock below its floor");
  if (answer.error().message.find("insufficient_funds") == std::string::npos) return answer.error();
  return {};
}

}  // namespace

Result<Measurement> checkouts(const MoneyContext& context) {
  MoneyBackend& backend = context.backend;
  AccountModel model = TRY(stock_products(backend));
  std::uint64_t sent = 0;
  Traffic traffic({
      .connect = [&]() -> Result<std::unique_ptr<Connection>> {
        std::unique_ptr<Connection> connection = TRY(backend.connect());
        return std::make_unique<CheckoutConnection>(backend, std::move(connection));
      },
      .prepare = [&](std::uint64_t position) { return backend.hold(checkout_order(position)); },
      .record_sent = [&](std::uint64_t /*position*/) { ++sent; },
  });
  const Measurement measured = TRY(traffic.best_rate(kConnectionCounts, context.duration, 1));

  for (std::uint64_t index = 0; index < sent; ++index) model.add_paid(checkout_order(index));
  TRY(check_floor(backend, model, checkout_order(sent)));
  TRY(model.check(TRY(backend.trial_balance()).rows));
  TRY(backend.check_ledger());
  return measured;
}

}  // namespace orderbase::bench
