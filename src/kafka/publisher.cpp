// The publisher sends the change feed to the out topic. Servers that share a store elect one
// publisher by a lease, which is stored with the cursor in the Meta record "kafka/TOPIC".

#include <algorithm>
#include <thread>

#include <fmt/core.h>
#include <pthread.h>

#include "base/log.h"
#include "kafka/out_topic.h"
#include "kafka/producer.h"
#include "kafka/shared_status.h"
#include "orders/order_json.h"
#include "store/feed_consumer.h"

namespace orderbase::kafka {
namespace {

constexpr std::uint64_t kLeaseFormat = 2;
constexpr std::chrono::seconds kTopicCheckInterval(1);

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

// Leaves out the items and the detail. A reader can still keep its sums right, and fetch the rest.
std::string shortened_json(Order order) {
  order.items = {};
  order.detail.clear();
  std::string text;
  json::Writer out(text);
  write_order_members(out.begin_object(), order);
  out.key("shortened").boolean(true).end_object();
  return text;
}

// For an order that is still too large without its items and detail.
std::string minimal_json(const Order& order) {
  std::string text;
  json::Writer out(text);
  out.begin_object().key("id").id(order.id).key("version").number(order.version());
  out.key("symbol").string(order.symbol).key("status").string(order.status());
  out.key("settled").string(order.settled().to_string()).key("created_at").time(order.created_at);
  // There is no history to say so, and a reader needs it to tell which state supersedes another.
  if (order.history.back().expired) out.key("expired").boolean(true);
  out.key("shortened").boolean(true).end_object();
  return text;
}

class Publisher final : public Connector, private FeedSink {
 public:
  Publisher(const StoreAccess& store, Options options, Topic topic, Producer producer)
      : store_(store),
        options_(std::move(options)),
        topic_(std::move(topic)),
        producer_(std::move(producer)),
        record_(store.meta, "kafka/" + options_.out_topic,
                {.format = kLeaseFormat,
                 .read = [this](const MetaRecord& record) { return read_state(record); },
                 .write = [this](json::Writer& out) { write_state(out); }}),
        feed_(store.source, *this, &record_),
        status_({.direction = "out", .topic = options_.out_topic}),
        thread_([this](const std::stop_token& stop) {
          pthread_setname_np(pthread_self(), "kafka-out");
          feed_.run(stop);
        }) {}

  Status status() const override {
    const FeedStatus feed = feed_.status();
    Status status = status_.read();
    status.lag_ms = feed.lag_ms(system_time());
    status.publisher = feed.holder;
    return status;
  }

  void stop() override { thread_ = {}; }

 private:
  Result<> read_state(const MetaRecord& record) {
    FeedPosition position = TRY(read_feed_position(record));
    OutTopicState state = TRY(read_out_topic_state(record));
    // If the record is as this server left it, the store has not gone back. Skipping the check then
    // matters, because it reads orders and so could wait for a database that is down.
    const bool is_held_by_another = !record_.is_holder() && record_.lease().is_live(record.now);
    has_checked_history_ = has_checked_history_ && !is_held_by_another &&
                           position.cursor == feed_.position().cursor &&
                           state.epoch == state_.epoch;
    feed_.seek(std::move(position));
    state_ = std::move(state);
    return {};
  }

  void write_state(json::Writer& out) const {
    write_feed_position(out, feed_.position());
    write_out_topic_state(out, state_);
  }

  Result<> open(const std::stop_token& stop) override {
    if (!has_checked_history_) TRY(check_history(stop));
    has_checked_history_ = true;
    return {};
  }

  Result<> prepare(const std::stop_token& /*stop*/) override {
    return std::chrono::steady_clock::now() < next_topic_check_ ? Result<>() : check_topic();
  }

  Result<> write(ChangePage page, Timestamp /*asked_at*/, const std::stop_token& stop) override {
    std::vector<Outgoing> messages;
    messages.reserve(page.orders.size());
    const std::string epoch = std::to_string(state_.epoch);
    for (const Order& order : page.orders) messages.push_back(message_of(order, epoch));
    const Producer::Hooks hooks{
        .on_wait = [&] { return keep_lease(stop); },
        .shorten = [&](std::size_t index,
                       Outgoing& message) { return shorten(page.orders[index], message); }};
    TRY(producer_.send(messages, hooks));
    status_.change([&](Status& status) { status.messages += messages.size(); });
    // While all timed offsets are 0, a new and empty topic would pass for this one.
    const auto is_at_start = [](const auto& one) { return one.second.offset == 0; };
    if (!messages.empty() && std::ranges::all_of(state_.timed_offsets, is_at_start))
      next_topic_check_ = {};
    return {};
  }

  // Saving the topic's ends at a clean stop leaves the next start no messages to check.
  void close(const std::stop_token& stop) override {
    if (has_checked_history_ && stop.stop_requested()) static_cast<void>(check_topic());
  }

  Result<> on_cursor_expired(const Error& /*reason*/) override { return start_over(kExpired); }

  void on_problem(const std::optional<std::string>& problem) override {
    status_.set_problem(problem);
  }

  // A store that was restored together with this record still accepts the record's cursor. Only the
  // messages that were sent after the record was saved can show that it has gone back.
  Result<> check_history(const std::stop_token& stop) {
    const OffsetRanges ranges = TRY(topic_.ranges());
    if (feed_.position().cursor.empty() && state_.cluster_id.empty()) return start_over();
    if (TRY(is_another_topic(ranges))) return start_over(kAnotherTopic);
    const auto on_wait = [&] { return keep_lease(stop); };
    if (!TRY(store_has_published(store_, options_, state_, ranges, on_wait)))
      return start_over(kGoneBack);
    return {};
  }

  Result<bool> is_another_topic(const OffsetRanges& ranges) const {
    if (!state_.cluster_id.empty() && state_.cluster_id != TRY(topic_.cluster_id())) return true;
    return !TRY(topic_.find_replaced(state_.timed_offsets, ranges)).empty();
  }

  // Returns the timed offsets, moved to where the partitions end now.
  Result<TimedOffsets> latest_timed_offsets(const OffsetRanges& ranges) const {
    const Timestamp now = system_time() + 1;  // just past the time of the latest message
    TimedOffsets latest = state_.timed_offsets;
    Offsets times;
    for (const auto& [number, range] : ranges)
      if (latest[number].offset < range.end) times[number] = now;
    for (const auto& [number, offset] : TRY(topic_.offsets_at(times, ranges)))
      if (offset > latest[number].offset) latest[number] = {now, offset};
    return latest;
  }

  // Starts over if the topic has been replaced, and otherwise records where it ends.
  Result<> check_topic() {
    next_topic_check_ = std::chrono::steady_clock::now() + kTopicCheckInterval;
    const OffsetRanges ranges = TRY(topic_.ranges());
    // The new offsets are fetched before the old are checked, or they could be a new topic's.
    TimedOffsets latest = TRY(latest_timed_offsets(ranges));
    if (TRY(is_another_topic(ranges))) return start_over(kAnotherTopic);
    state_.cluster_id = TRY(topic_.cluster_id());
    state_.timed_offsets = std::move(latest);
    return {};
  }

  // Begins a new epoch. It is a time, so that it is also above any epoch that a restored store has
  // forgotten. It is saved at once with the topic's ends, so that a successor can check and keep
  // it.
  Result<> start_over(std::string_view reason = {}) {
    if (!reason.empty()) log_warning(fmt::format("{}, so every order is published again", reason));
    feed_.seek({.complete_at = feed_.position().complete_at});
    state_ = {.epoch = std::max(state_.epoch + 1, record_.now())};
    const OffsetRanges ranges = TRY(topic_.ranges());
    state_.timed_offsets = TRY(latest_timed_offsets(ranges));
    state_.cluster_id = TRY(topic_.cluster_id());
    return record_.save();
  }

  Result<> keep_lease(const std::stop_token& stop) {
    TRY(check_not_stopping(stop));
    return record_.save_if_due();
  }

  bool shorten(const Order& order, Outgoing& message) {
    if (message.headers.size() == 1) {
      status_.add_set_aside(1, fmt::format("version {} of order {} is too large for the topic, "
                                           "which gets it shortened",
                                           order.version(), order.id));
      message.headers.emplace_back("orderbase.shortened", "true");
      message.value = shortened_json(order);
      return true;
    }
    std::string minimal = minimal_json(order);
    if (message.value == minimal) return false;
    message.value = std::move(minimal);
    return true;
  }

  const StoreAccess store_;
  const Options options_;
  const Topic topic_;
  Producer producer_;
  OutTopicState state_;
  bool has_checked_history_ = false;
  std::chrono::steady_clock::time_point next_topic_check_;
  LeasedRecord record_;
  FeedConsumer feed_;
  SharedStatus status_;
  std::jthread thread_;
};

}  // namespace

Result<std::unique_ptr<Connector>> start_publisher(const StoreAccess& store,
                                                   const Options& options) {
  Producer producer = TRY(Producer::open(options.cluster, options.out_topic));
  Topic topic = TRY(Topic::open(options.cluster, ClientRole::kProducer, options.out_topic));
  return std::make_unique<Publisher>(store, options, std::move(topic), std::move(producer));
}

}  // namespace orderbase::kafka
