#include <chrono>
#include <cstdint>
#include <memory>
#include <utility>

#include "api/handlers.h"
#include "api/replies.h"
#include "orders/export_json.h"
#include "orders/order_json.h"

namespace orderbase::api {
namespace {

using http::Exchange;

constexpr std::uint64_t kMaxWaitSeconds = 60;

using OrderForm = void (*)(json::Writer&, const Order&);

http::Response page_reply(const ChangePage& page, OrderForm form) {
  return json_reply([&](json::Writer& out) {
    write_data(out.begin_object(), page.orders, form);
    out.key("next_cursor").string(page.next_cursor);
    out.key("caught_up").boolean(page.caught_up).end_object();
  });
}

// Waits for a change without holding a thread. The exchange's own tasks are its only owners, so
// the watch ends with the exchange, on the connection's thread.
class LongPoll : public std::enable_shared_from_this<LongPoll> {
 public:
  LongPoll(ChangeFeed& feed, ChangePage empty_page, std::size_t limit, OrderForm form)
      : feed_(&feed), page_(std::move(empty_page)), limit_(limit), form_(form) {}

  void start(const Exchange& exchange, std::chrono::seconds wait) {
    const auto give_up = [self = shared_from_this()](const Exchange& open) {
      open.respond(page_reply(self->page_, self->form_));
    };
    watch(exchange);
    exchange.after(wait, give_up);
    exchange.on_interrupt(give_up);
  }

 private:
  void watch(const Exchange& exchange) {
    watch_ = feed_->watch(page_.next_cursor, [exchange, poll = weak_from_this()] {
      exchange.post([poll](const Exchange& open) {
        if (const auto self = poll.lock()) self->look_again(open);
      });
    });
  }

  void look_again(const Exchange& exchange) {
    Result<ChangePage> page = feed_->changes(page_.next_cursor, limit_);
    if (!page) return exchange.respond(error_reply(page.error()));
    if (!page->orders.empty()) return exchange.respond(page_reply(*page, form_));
    page_ = *std::move(page);
    watch(exchange);
  }

  ChangeFeed* feed_;
  ChangePage page_;  // the latest, which has no orders
  std::size_t limit_;
  OrderForm form_;
  std::unique_ptr<ChangeFeed::Watch> watch_;
};

Result<> send_changes(const Call& call, OrderForm form) {
  const std::size_t limit = TRY(call.query.limit());
  const std::chrono::seconds wait(TRY(call.query.number("wait", 0, kMaxWaitSeconds)).value_or(0));
  ChangePage page = TRY(call.services.store.changes(call.query.cursor(), limit));
  if (!page.orders.empty() || wait.count() == 0) return call.reply(page_reply(page, form));
  std::make_shared<LongPoll>(call.services.store, std::move(page), limit, form)
      ->start(call.exchange, wait);
  return {};
}

}  // namespace

Result<> list_changes(const Call& call) {
  return send_changes(call, write_order);
}

Result<> list_whole_changes(const Call& call) {
  return send_changes(call, write_exported);
}

Result<> scan_orders(const Call& call) {
  const std::size_t limit = TRY(call.query.limit());
  const ChangePage page = TRY(call.services.store.scan(call.query.cursor(), limit));
  return call.reply(page_reply(page, write_exported));
}

}  // namespace orderbase::api
