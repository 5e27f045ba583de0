#include <chrono>
#include <cstdint>
#include <functional>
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
    if (!page.damaged.empty()) {
      out.key("damaged").begin_array();
      for (const OrderId id : page.damaged) out.string(std::to_string(id));
      out.end_array();
    }
    out.key("next_cursor").string(page.next_cursor);
    out.key("caught_up").boolean(page.caught_up).end_object();
  });
}

using Read = std::function<Result<ChangePage>(Store&)>;
using Wait = std::function<void(const Exchange&, ChangePage)>;

// Answers with the page, which a worker reads and renders. If there is `wait`, it gets an empty
// page instead, on the connection's thread.
void send_page(Services& services, const Exchange& exchange, Read read, OrderForm form,
               Wait wait = {}) {
  const Result<> taken = services.feed_pool().submit(
      exchange,
      [&store = services.store, exchange, read = std::move(read), form,
       wait = std::move(wait)]() -> Result<> {
        ChangePage page = TRY(read(store));
        if (wait && page.is_empty()) {
          exchange.post(
              [wait, empty = std::move(page)](const Exchange& open) { wait(open, empty); });
        } else {
          post_reply(exchange, page_reply(page, form));
        }
        return {};
      });
  if (!taken) exchange.respond(error_reply(taken.error()));
}

Read changes_after(std::string_view cursor, std::size_t limit) {
  return [text = std::string(cursor), limit](Store& store) { return store.changes(text, limit); };
}

// Waits for a change without holding a thread. The exchange's own tasks are its only owners, so
// the watch ends with the exchange, on the connection's thread.
class LongPoll : public std::enable_shared_from_this<LongPoll> {
 public:
  LongPoll(Services& services, ChangePage empty_page, std::size_t limit, OrderForm form)
      : services_(&services), page_(std::move(empty_page)), limit_(limit), form_(form) {}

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
    watch_ = services_->store.watch(page_.next_cursor, [exchange, poll = weak_from_this()] {
      exchange.post([poll](const Exchange& open) {
        if (const auto self = poll.lock()) self->look_again(open);
      });
    });
  }

  void look_again(const Exchange& exchange) {
    send_page(*services_, exchange, changes_after(page_.next_cursor, limit_), form_,
              [poll = weak_from_this()](const Exchange& open, ChangePage page) {
                const auto self = poll.lock();
                if (!self) return;
                self->page_ = std::move(page);
                self->watch(open);
              });
  }

  Services* services_;
  ChangePage page_;  // the latest, which has no orders
  std::size_t limit_;
  OrderForm form_;
  std::unique_ptr<ChangeFeed::Watch> watch_;
};

Result<> send_changes(const Call& call, OrderForm form) {
  const std::size_t limit = TRY(call.query.limit());
  const std::chrono::seconds wait(TRY(call.query.number("wait", 0, kMaxWaitSeconds)).value_or(0));
  const auto poll = [&services = call.services, limit, wait, form](const Exchange& open,
                                                                   ChangePage empty) {
    std::make_shared<LongPoll>(services, std::move(empty), limit, form)->start(open, wait);
  };
  send_page(call.services, call.exchange, changes_after(call.query.cursor(), limit), form,
            wait.count() > 0 ? Wait(poll) : Wait());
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
  send_page(
      call.services, call.exchange,
      [cursor = std::string(call.query.cursor()), limit](Store& store) {
        return store.scan(cursor, limit);
      },
      write_exported);
  return {};
}

}  // namespace orderbase::api
