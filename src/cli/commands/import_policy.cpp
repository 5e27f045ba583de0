#include "cli/commands/import_policy.h"

#include <atomic>
#include <future>

#include "cli/output/progress_meter.h"
#include "cli/output/terminal.h"
#include "importer/policy_check.h"
#include "json/document.h"
#include "json/fields.h"
#include "orders/decide.h"
#include "orders/order_json.h"

namespace orderbase::cli {
namespace {

using FoundOrder = Result<std::optional<Order>>;
using Violation = Result<std::optional<std::string>>;

FoundOrder unless_missing(Result<Order> order) {
  if (order) return *std::move(order);
  if (order.error().code == ErrorCode::kNotFound) return std::nullopt;
  return order.error();
}

FoundOrder find_in_store(const OrderReader& store, const Command& command) {
  if (const std::optional<OrderId> id = id_in(command)) return unless_missing(store.get(*id));
  const auto& create = std::get<CreateOrder>(command);
  const OrderFilter filter{.buyer = create.buyer, .seller = create.seller, .ref = create.ref};
  OrderPage page = TRY(store.list({.filter = filter, .limit = 1}));
  if (page.orders.empty()) return std::nullopt;
  return std::move(page.orders.front());
}

FoundOrder find_on_server(client::Client& server, const Command& command) {
  if (const std::optional<OrderId> id = id_in(command)) {
    const Result<std::string> body = server.get({"v1", "orders", std::to_string(*id)});
    return unless_missing(body ? parse_exported(*body) : body.error());
  }
  const auto& create = std::get<CreateOrder>(command);
  const json::Document page = TRY(json::Document::parse(TRY(server.get(
      {"v1", "orders"},
      {{"ref", create.ref.value()}, {"buyer", create.buyer}, {"seller", create.seller}}))));
  const json::Value orders = TRY(json::member(page.root(), "data"));
  if (orders.empty()) return std::nullopt;
  return TRY(read_exported(*orders.begin()));
}

Violation violation_in(const StoreHandle& store, const importer::Plan& plan,
                       const importer::WorkerOptions& options) {
  const std::shared_ptr<const Policy> policy = TRY(store.policy_source().policy());
  if (!policy->has_floors() && !policy->closed_before()) return std::nullopt;
  const auto find_stored = [&store](const Command& command) {
    return store.server() != nullptr
               ? find_on_server(*store.server(), command)
               : find_in_store(dynamic_cast<const OrderReader&>(store.writer()), command);
  };
  std::atomic<std::uint64_t> rows_read = 0;
  std::future<Violation> violation = std::async(std::launch::async, [&] {
    return importer::find_violation(plan, *policy,
                                    {options.threads, options.retry_for, options.stop,
                                     options.stored_refs, find_stored, &rows_read});
  });
  for (ProgressMeter meter("rows");
       violation.wait_for(std::chrono::milliseconds(200)) != std::future_status::ready;)
    meter.show_bar(rows_read, plan.rows, "checking the rules and the books");
  return violation.get();
}

Result<> stop_at(const std::optional<std::string>& violation) {
  if (!violation) return {};
  print_error(*violation);
  return Error{ErrorCode::kInvalidParameter, "Nothing was written"};
}

}  // namespace

Result<> check_policy(const importer::Plan& plan, const StoreHandle& store,
                      const importer::WorkerOptions& options) {
  return stop_at(TRY(violation_in(store, plan, options)));
}

Result<> preview_policy(const importer::Plan& plan, const Settings& settings,
                        importer::WorkerOptions options) {
  const Violation violation = [&]() -> Violation {
    // Opening the store would upgrade an older folder, which has no policy anyway.
    if (TRY(store_location(settings)) == StoreLocation::kFolder &&
        !TRY(embedded::has_policy(store_options(settings, IfMissing::kRefuse))))
      return std::nullopt;
    const StoreHandle store = TRY(StoreHandle::open(settings, IfMissing::kRefuse));
    options.stored_refs = &store.ref_search();
    return violation_in(store, plan, options);
  }();
  if (violation) return stop_at(*violation);
  // A folder that has no store yet has no policy either.
  if (violation.error().code != ErrorCode::kNotFound)
    print_error("rules and closed books were not checked: " + violation.error().message);
  return {};
}

}  // namespace orderbase::cli
