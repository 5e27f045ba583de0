#include <algorithm>
#include <atomic>
#include <thread>

#include <fmt/core.h>
#include <pthread.h>

#include "base/thread_pool.h"
#include "kafka/lease.h"
#include "kafka/producer.h"
#include "kafka/status_board.h"
#include "orders/limits.h"
#include "orders/order_json.h"

namespace orderbase::kafka {
namespace {

Outgoing message_of(const Order& order) {
  Outgoing message{.key = std::to_string(order.id), .value = std::string()};
  json::Writer out(*message.value);
  write_order(out, order);
  return message;
}

// What a reader needs to keep its sums right, and to fetch the rest.
std::string shortened(Order order) {
  order.items = {};
  order.detail.clear();
  std::string text;
  json::Writer out(text);
  write_order_members(out.begin_object(), order);
  out.key("shortened").boolean(true).end_object();
  return text;
}

std::string bare(const Order& order) {
  std::string text;
  json::Writer out(text);
  out.begin_object().key("id").id(order.id).key("version").number(order.version());
  out.key("symbol").string(order.symbol).key("status").string(order.status());
  out.key("settled").string(order.settled().to_string()).key("created_at").time(order.created_at);
  out.key("shortened").boolean(true).end_object();
  return text;
}

class Publisher final : public Bridge {
 public:
  Publisher(Store& store, const Options& options, Producer producer)
      : store_(store),
        producer_(std::move(producer)),
        lease_(store, options.out_topic),
        board_({.direction = "out", .topic = options.out_topic}),
        thread_([this](const std::stop_token& stop) { run(stop); }) {}

  Status status() const override {
    Status status = board_.read();
    if (const Timestamp whole_at = whole_at_; whole_at > 0)
      status.lag_ms = is_waiting_ ? 0 : std::max<Timestamp>(system_time() - whole_at, 0);
    return status;
  }

 private:
  void run(const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "kafka-out");
    do {
      const Result<> done = take_turn(stop);
      if (!stop.stop_requested()) board_.note(done);
    } while (pause_for(kRenewalInterval / 2, stop));
  }

  Result<> take_turn(const std::stop_token& stop) {
    const bool is_ours = TRY(lease_.try_take());
    place_ = lease_.place();
    // Another server's record is up to two renewals old, even when it has nothing to send.
    whole_at_ = place_.whole_at + (is_ours ? 0 : 3 * kRenewalInterval.count());
    board_.change([this](Status& status) { status.publisher = lease_.holder(); });
    if (!is_ours) return {};
    Result<> going_on;
    while (going_on && !stop.stop_requested()) going_on = publish_page(stop);
    lease_.give_up(place_);  // also after a failure, which another server may not have
    return going_on;
  }

  Result<> publish_page(const std::stop_token& stop) {
    is_waiting_ = has_caught_up_;
    const Result<ChangePage> page =
        store_.await_changes(place_.cursor, kMaxPageSize, std::chrono::seconds(1), stop);
    const Timestamp read_at = system_time();
    if (std::exchange(has_caught_up_, false) && page) whole_at_ = place_.whole_at = read_at;
    is_waiting_ = false;
    if (!page && page.error().code == ErrorCode::kCursorExpired) {
      log_warning("the store has gone back to an earlier state, so every order is published again");
      place_.cursor.clear();
      return {};
    }
    if (!page) return page.error();
    TRY(lease_.keep(place_));
    TRY(send(page->orders, stop));
    place_.cursor = page->next_cursor;
    has_caught_up_ = page->caught_up;
    if (has_caught_up_) whole_at_ = place_.whole_at = read_at;
    board_.change([&](Status& status) { status.messages += page->orders.size(); });
    board_.note({});
    return {};
  }

  Result<> send(const std::vector<Order>& orders, const std::stop_token& stop) {
    std::vector<Outgoing> messages(orders.size());
    std::ranges::transform(orders, messages.begin(), message_of);
    const auto on_wait = [&]() -> Result<> {
      if (stop.stop_requested()) return Error{ErrorCode::kUnavailable, "the server is stopping"};
      return lease_.keep(place_);
    };
    return producer_.send(messages, {on_wait, [&](std::size_t index, Outgoing& message) {
                                       return shorten(orders[index], message);
                                     }});
  }

  bool shorten(const Order& order, Outgoing& message) {
    if (message.headers.empty()) {
      board_.note_set_aside(1, fmt::format("version {} of order {} is too large for the topic, "
                                           "which gets it shortened",
                                           order.version(), order.id));
      message.headers.emplace_back("orderbase.shortened", "true");
      message.value = shortened(order);
      return true;
    }
    std::string least = bare(order);
    if (message.value == least) return false;
    message.value = std::move(least);
    return true;
  }

  Store& store_;
  Producer producer_;
  Lease lease_;
  Place place_;
  bool has_caught_up_ = false;
  StatusBoard board_;
  std::atomic<Timestamp> whole_at_ = 0;
  std::atomic<bool> is_waiting_ = false;  // for a change, with nothing unsent
  std::jthread thread_;
};

}  // namespace

Result<std::unique_ptr<Bridge>> start_publisher(Store& store, const Options& options) {
  Producer producer = TRY(Producer::open(options.cluster, options.out_topic));
  return std::make_unique<Publisher>(store, options, std::move(producer));
}

}  // namespace orderbase::kafka
