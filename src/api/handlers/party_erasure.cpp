// Erases all the orders that a party bought, a page at a time. It goes on when the client leaves,
// like any other write.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "api/handlers/handlers.h"
#include "api/request/replies.h"
#include "orders/command_json.h"
#include "orders/order_json.h"

namespace orderbase::api {
namespace {

class PartyErasure {
 public:
  PartyErasure(const StoreContext& context, std::vector<std::string> keep)
      : context_(context), keep_(std::move(keep)) {}

  // Returns how many orders the party bought.
  Result<std::uint64_t> run(const std::string& party) {
    Result<> done = erase_pages(party);
    if (done && refusal_) done = *refusal_;
    if (done) return erased_;
    if (erased_ == 0) return done.error();
    return Error{ErrorCode::kOutcomeUnknown,
                 fmt::format("only {} of the orders are known to be erased: {}", erased_,
                             done.error().message)};
  }

 private:
  // Newest first, so that it ends even while the party goes on buying.
  Result<> erase_pages(const std::string& party) {
    ListQuery query{.filter = {.buyer = party}, .limit = page_size()};
    for (bool has_more = true; has_more;) {
      if (context_.stopping) return Error{ErrorCode::kUnavailable, "the server is stopping"};
      OrderPage page = TRY(context_.store.list(query));
      has_more = page.has_more;
      if (has_more) query.after = OrderKey{page.orders.back().created_at, page.orders.back().id};
      std::vector<std::vector<OrderId>> batches = batches_of(std::exchange(page.orders, {}));
      for (std::vector<OrderId>& ids : batches) {
        while (!ids.empty()) ids = TRY(erase(ids));
      }
    }
    return {};
  }

  // A write holds several copies of each order, so large ones go a few at a time.
  static std::vector<std::vector<OrderId>> batches_of(const std::vector<Order>& orders) {
    constexpr std::size_t kMaxBatchBytes = std::size_t{2} << 20;
    std::vector<std::vector<OrderId>> batches;
    std::size_t bytes = 0;
    for (const Order& order : orders) {
      const std::size_t size = json_size_bound(order);
      bytes += size;
      if (batches.empty() || bytes > kMaxBatchBytes) {
        batches.emplace_back();
        bytes = size;
      }
      batches.back().push_back(order.id);
    }
    return batches;
  }

  // A small page does not hold up other writes. Each of its commands has a copy of `keep`.
  std::size_t page_size() const {
    constexpr std::size_t kMaxOrders = 250;
    constexpr std::size_t kMaxKeepBytes = std::size_t{1} << 20;
    std::size_t bytes = 1;
    for (const std::string& key : keep_) bytes += sizeof(std::string) + key.size();
    return std::clamp<std::size_t>(kMaxKeepBytes / bytes, 1, kMaxOrders);
  }

  // Returns the orders that were too large for this batch, which never include the first.
  Result<std::vector<OrderId>> erase(const std::vector<OrderId>& ids) {
    Batch batch;
    for (const OrderId id : ids) batch.commands.emplace_back(EraseOrder{id, keep_});
    const std::vector<Result<Outcome>> outcomes =
        TRY(context_.store.write_and_wait(std::move(batch)));
    erased_ += std::ranges::count_if(outcomes, [](const auto& one) { return one.has_value(); });
    std::vector<OrderId> left;
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (outcomes[i]) continue;
      Error error = outcomes[i].error();
      if (http_status_of(error.code) >= 500) return error;
      if (i > 0 && error.code == ErrorCode::kTooLarge) {
        left.push_back(ids[i]);
      } else if (!refusal_) {
        error.message = fmt::format("order {} cannot be erased: {}", ids[i], error.message);
        refusal_ = std::move(error);
      }
    }
    return left;
  }

  const StoreContext& context_;
  std::vector<std::string> keep_;
  std::uint64_t erased_ = 0;
  std::optional<Error> refusal_;  // the first of one order, which does not stop the others
};

}  // namespace

Result<> erase_party(const StoreCall& call) {
  TRY(check_name(call.argument, "party"));
  return call.reply_from(call.context.erasure_pool,
                         [&context = call.context, party = std::string(call.argument),
                          body = std::move(call.body)](Store& /*store*/) -> Result<http::Response> {
                           EraseOrder request = TRY(parse_erase(0, body));
                           const std::uint64_t erased =
                               TRY(PartyErasure(context, std::move(request.keep)).run(party));
                           return json_reply([&](json::Writer& out) {
                             out.begin_object().key("erased").number(erased).end_object();
                           });
                         });
}

}  // namespace orderbase::api
