#include <algorithm>
#include <atomic>
#include <thread>

#include <fmt/core.h>
#include <pthread.h>

#include "base/thread_pool.h"
#include "kafka/lease.h"
#include "kafka/producer.h"
#include "kafka/published.h"
#include "kafka/status_board.h"
#include "orders/limits.h"
#include "orders/order_json.h"

namespace orderbase::kafka {
namespace {

constexpr std::string_view kGoneBack = "the store has gone back to an earlier state";
constexpr std::string_view kExpired =
    "the store has gone back to an earlier state, or has dropped changes that the topic lacks";
constexpr std::string_view kAnotherTopic = "the topic was made again, or is on another cluster";

Outgoing message_of(const Order& order, const std::string& epoch) {
  Outgoing message{
      .key = std::to_string(order.id), .value = std::string(), .headers = {{kEpochHeader, epoch}}};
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
  Publisher(Store& store, Options options, Topic topic, Producer producer)
      : store_(store),
        options_(std::move(options)),
        topic_(std::move(topic)),
        producer_(std::move(producer)),
        lease_(store, options_.out_topic),
        board_({.direction = "out", .topic = options_.out_topic}),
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
    // Then the store has not gone back, and reading its orders could wait for a database that is
    // down.
    const bool is_as_we_left_it = std::exchange(has_checked_, false) &&
                                  lease_.place().cursor == place_.cursor &&
                                  lease_.place().epoch == place_.epoch;
    place_ = lease_.place();
    // Another server's record is up to two renewals old, even when it has nothing to send.
    whole_at_ = place_.whole_at + (is_ours ? 0 : 3 * kRenewalInterval.count());
    board_.change([this](Status& status) { status.publisher = lease_.holder(); });
    if (!is_ours) return {};
    has_caught_up_ = false;
    Result<> going_on = is_as_we_left_it ? Result<>() : check_history(stop);
    has_checked_ = going_on.has_value();
    while (going_on && !stop.stop_requested()) going_on = publish_page(stop);
    if (has_checked_ && stop.stop_requested()) static_cast<void>(check_topic());
    lease_.give_up(place_);  // also after a failure, which another server may not have
    return going_on;
  }

  // A store that was restored together with this record still knows the record's cursor. Only the
  // messages that came after the record show that it has gone back.
  Result<> check_history(const std::stop_token& stop) {
    const Extents extents = TRY(topic_.extents());
    if (place_.cursor.empty() && place_.cluster_id.empty()) return start_over();
    if (TRY(is_another_topic(extents))) return start_over(kAnotherTopic);
    const auto on_wait = [&] { return keep_turn(stop); };
    if (!TRY(store_has_published(store_, options_, place_, extents, on_wait)))
      return start_over(kGoneBack);
    return {};
  }

  Result<bool> is_another_topic(const Extents& extents) const {
    if (!place_.cluster_id.empty() && place_.cluster_id != TRY(topic_.cluster_id())) return true;
    return !TRY(topic_.find_replaced(place_.landmarks, extents)).empty();
  }

  // The landmarks, moved to where the partitions end now.
  Result<Landmarks> advanced_landmarks(const Extents& extents) const {
    // Just past the time of the latest message.
    const Timestamp now = system_time() + 1;
    Landmarks landmarks = place_.landmarks;
    Offsets times;
    for (const auto& [number, extent] : extents)
      if (landmarks[number].offset < extent.end) times[number] = now;
    for (const auto& [number, offset] : TRY(topic_.offsets_at(times, extents)))
      if (offset > landmarks[number].offset) landmarks[number] = {now, offset};
    return landmarks;
  }

  // Starts over if the topic is no longer the one that has the feed, and otherwise notes its ends.
  Result<> check_topic() {
    checked_at_ = std::chrono::steady_clock::now();
    const Extents extents = TRY(topic_.extents());
    // The new landmarks count only if the old ones hold after they were taken.
    Landmarks landmarks = TRY(advanced_landmarks(extents));
    if (TRY(is_another_topic(extents))) return start_over(kAnotherTopic);
    place_.cluster_id = TRY(topic_.cluster_id());
    place_.landmarks = std::move(landmarks);
    return {};
  }

  // The epoch is a time, so that it is also above those that a restore has made the store forget.
  // It is saved with the topic's ends, so that a server that takes over can check it and keep it.
  Result<> start_over(std::string_view reason = {}) {
    if (!reason.empty()) log_warning(fmt::format("{}, so every order is published again", reason));
    place_ = {.whole_at = place_.whole_at, .epoch = std::max(place_.epoch + 1, lease_.now())};
    has_caught_up_ = false;
    place_.landmarks = TRY(advanced_landmarks(TRY(topic_.extents())));
    place_.cluster_id = TRY(topic_.cluster_id());
    return lease_.save(place_);
  }

  Result<> keep_turn(const std::stop_token& stop) {
    TRY(check_not_stopping(stop));
    return lease_.keep(place_);
  }

  Result<> publish_page(const std::stop_token& stop) {
    if (std::chrono::steady_clock::now() - checked_at_ >= kRenewalInterval) TRY(check_topic());
    is_waiting_ = has_caught_up_;
    const Result<ChangePage> page =
        store_.await_changes(place_.cursor, kMaxPageSize, std::chrono::seconds(1), stop);
    const Timestamp read_at = system_time();
    if (std::exchange(has_caught_up_, false) && page) whole_at_ = place_.whole_at = read_at;
    is_waiting_ = false;
    if (!page && page.error().code == ErrorCode::kCursorExpired) return start_over(kExpired);
    if (!page) return page.error();
    TRY(lease_.keep(place_));
    TRY(send(page->orders, stop));
    place_.cursor = page->next_cursor;
    has_caught_up_ = page->caught_up;
    if (has_caught_up_) whole_at_ = place_.whole_at = read_at;
    board_.change([&](Status& status) { status.messages += page->orders.size(); });
    board_.note({});
    // Without a landmark, a new and empty topic would pass for this one.
    const auto is_at_start = [](const auto& one) { return one.second.offset == 0; };
    if (!page->orders.empty() && std::ranges::all_of(place_.landmarks, is_at_start))
      return check_topic();
    return {};
  }

  Result<> send(const std::vector<Order>& orders, const std::stop_token& stop) {
    std::vector<Outgoing> messages;
    messages.reserve(orders.size());
    const std::string epoch = std::to_string(place_.epoch);
    for (const Order& order : orders) messages.push_back(message_of(order, epoch));
    const auto on_wait = [&] { return keep_turn(stop); };
    return producer_.send(messages, {on_wait, [&](std::size_t index, Outgoing& message) {
                                       return shorten(orders[index], message);
                                     }});
  }

  bool shorten(const Order& order, Outgoing& message) {
    if (message.headers.size() == 1) {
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
  const Options options_;
  const Topic topic_;
  Producer producer_;
  Lease lease_;
  Place place_;
  bool has_checked_ = false;  // the history, in its last turn
  bool has_caught_up_ = false;
  std::chrono::steady_clock::time_point checked_at_;
  StatusBoard board_;
  std::atomic<Timestamp> whole_at_ = 0;
  std::atomic<bool> is_waiting_ = false;  // for a change, with nothing unsent
  std::jthread thread_;
};

}  // namespace

Result<std::unique_ptr<Bridge>> start_publisher(Store& store, const Options& options) {
  Producer producer = TRY(Producer::open(options.cluster, options.out_topic));
  Topic topic = TRY(Topic::open(options.cluster, Side::kProducer, options.out_topic));
  return std::make_unique<Publisher>(store, options, std::move(topic), std::move(producer));
}

}  // namespace orderbase::kafka
