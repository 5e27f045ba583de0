#include <algorithm>

#include <fmt/format.h>

#include "data/orders.h"
#include "measure/report.h"
#include "workloads/money.h"

namespace orderbase::bench {
namespace {

// Each order has a buyer of its own, and is paid or held.
CreateOrder opening_order(std::uint64_t index) {
  CreateOrder order = Orders::stored().at(index);
  order.buyer = generator::buyer_name(index);
  if (order.status == "pending") {
    order.hold = true;
  } else {
    order.status = "paid";
  }
  return order;
}

Result<AccountModel> open_accounts(MoneyBackend& backend, std::uint64_t count) {
  AccountModel model;
  std::uint64_t orders = 0;
  while (model.size() < count) {
    const CreateOrder order = opening_order(orders++);
    if (order.hold) {
      model.add_held(order);
    } else {
      model.add_paid(order);
    }
  }
  TRY(backend.create(orders, opening_order));
  return model;
}

}  // namespace

Result<Measurement> trial_balance_time(const MoneyContext& context) {
  MoneyBackend& backend = context.backend;
  const AccountModel model = TRY(open_accounts(backend, context.size));
  // After a restart, no memory that the loading freed can hide the growth.
  TRY(backend.server()->process->wait_until_idle());
  TRY(backend.restart());
  Process& server = *backend.server()->process;
  TRY(server.wait_until_idle());

  const auto before = static_cast<double>(TRY(server.memory()));
  const TrialBalance streamed = TRY(backend.trial_balance());
  const double peak = std::max(before, static_cast<double>(TRY(server.peak_memory())));
  TRY(model.check(streamed.rows));
  return Measurement{.value = streamed.time.count(),
                     .note = fmt::format("{} accounts; the server's memory grew by {}, from {}",
                                         fmt::group_digits(model.size()),
                                         format_value(peak - before, Unit::kBytes),
                                         format_value(before, Unit::kBytes))};
}

}  // namespace orderbase::bench
