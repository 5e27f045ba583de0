#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "api/handlers/handlers.h"
#include "api/request/replies.h"
#include "orders/order_json.h"

namespace orderbase::api {
namespace {

using http::Exchange;

constexpr std::uint64_t kMaxWaitSeconds = 60;

using WriteOrder = void (*)(json::Writer&, const Order&);

http::Response page_reply(const ChangePage& page, WriteOrder write) {
  return json_reply([&](json::Writer& out) {
    write_data(out.begin_object(), page.orders, write);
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

// Reads and renders a page of the feed on a worker, and replies with it. If the page is empty and
// `wait` is set, it calls `wait` on the connection's thread instead.
void send_page(StoreContext& context, const Exchange& exchange, Read read, WriteOrder write,
               Wait wait = {}) {
  const Result<> taken = context.feed_pool().submit(
      exchange,
      [&store = context.store, exchange, read = std::move(read), write,
       wait = std::move(wait)]() -> Result<> {
        ChangePage page = TRY(read(store));
        if (wait && page.is_empty()) {
          exchange.post(
              [wait, empty = std::move(page)](const Exchange& open) { wait(open, empty); });
        } else {
          post_reply(exchange, page_reply(page, write));
        }
        return {};
      });
  if (!taken) exchange.respond(error_reply(taken.error()));
}

Read changes_after(std::string_view cursor, std::size_t limit) {
  return [text = std::string(cursor), limit](Store& store) { return store.changes(text, limit); };
}

// Waits for a change without holding a thread. Only the exchange's callbacks own this object, so it
// and its watch are destroyed with the exchange, on the connection's thread.
class LongPoll : public std::enable_shared_from_this<LongPoll> {
 public:
  LongPoll(StoreContext& context, ChangePage empty_page, std::size_t limit, WriteOrder write)
      : context_(&context), page_(std::move(empty_page)), limit_(limit), write_(write) {}

  void start(const Exchange& exchange, std::chrono::seconds wait) {
    const auto give_up = [self = shared_from_this()](const Exchange& open) {
      open.respond(page_reply(self->page_, self->write_));
    };
    watch(exchange);
    exchange.after(wait, give_up);
    exchange.on_interrupt(give_up);
  }

 private:
  void watch(const Exchange& exchange) {
    watch_ = context_->store.watch(page_.next_cursor, [exchange, poll = weak_from_this()] {
      exchange.post([poll](const Exchange& open) {
        if (const auto self = poll.lock()) self->read_again(open);
      });
    });
  }

  void read_again(const Exchange& exchange) {
    send_page(*context_, exchange, changes_after(page_.next_cursor, limit_), write_,
              [poll = weak_from_this()](const Exchange& open, ChangePage page) {
                const auto self = poll.lock();
                if (!self) return;
                self->page_ = std::move(page);
                self->watch(open);
              });
  }

  StoreContext* context_;
  ChangePage page_;  // the last page that was read, which is empty
  std::size_t limit_;
  WriteOrder write_;
  std::unique_ptr<ChangeFeed::Watch> watch_;
};

Result<> send_changes(const StoreCall& call, WriteOrder write) {
  const std::size_t limit = TRY(call.query.limit());
  const std::chrono::seconds wait(TRY(call.query.number("wait", 0, kMaxWaitSeconds)).value_or(0));
  const auto poll = [&context = call.context, limit, wait, write](const Exchange& open,
                                                                  ChangePage empty) {
    std::make_shared<LongPoll>(context, std::move(empty), limit, write)->start(open, wait);
  };
  send_page(call.context, call.exchange, changes_after(call.query.cursor(), limit), write,
            wait.count() > 0 ? Wait(poll) : Wait());
  return {};
}

}  // namespace

Result<> list_changes(const StoreCall& call) {
  return send_changes(call, write_order);
}

Result<> list_exported_changes(const StoreCall& call) {
  return send_changes(call, write_exported);
}

Result<> scan_orders(const StoreCall& call) {
  const std::size_t limit = TRY(call.query.limit());
  send_page(
      call.context, call.exchange,
      [cursor = std::string(call.query.cursor()), limit](Store& store) {
        return store.scan(cursor, limit);
      },
      write_exported);
  return {};
}

}  // namespace orderbase::api
