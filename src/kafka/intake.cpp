#include <algorithm>
#include <future>
#include <map>
#include <thread>

#include <fmt/core.h>
#include <pthread.h>

#include "base/text.h"
#include "base/thread_pool.h"
#include "kafka/consumer.h"
#include "kafka/producer.h"
#include "kafka/status_board.h"
#include "orders/command_json.h"

namespace orderbase::kafka {
namespace {

using namespace std::chrono_literals;

constexpr Timestamp kFailureMs = 10'000;

// Messages on their way into the store.
struct Load {
  std::vector<Incoming> messages;
  std::vector<std::size_t> undecided;  // these two hold indexes of messages
  std::map<std::size_t, Error> refused;
};

// Stored refs depend on this. The time tells a message from the one that had its place before the
// topic was made again.
std::string ref_for(std::string_view topic, const Incoming& message) {
  const std::uint64_t hash =
      hash_of(message.value().value_or(""),
              hash_of(topic, static_cast<std::uint64_t>(message.timestamp())));
  return fmt::format("kafka-{}-{}-{:016x}", message.partition(), message.offset(), hash);
}

// For a key, without which a compacted topic takes nothing.
std::string origin_of(const Incoming& message) {
  return fmt::format("{}-{}", message.partition(), message.offset());
}

Outgoing dead_letter(std::string_view topic, const Incoming& message, const Error& reason) {
  Outgoing letter{.headers = message.headers()};
  letter.key = message.key().value_or(origin_of(message));
  if (const auto value = message.value()) letter.value = *value;
  // It may have been a dead letter before.
  std::erase_if(letter.headers,
                [](const auto& one) { return one.first.starts_with("orderbase."); });
  letter.headers.insert(letter.headers.end(),
                        {{"orderbase.code", std::string(name_of(reason.code))},
                         {"orderbase.message", reason.message},
                         {"orderbase.topic", std::string(topic)},
                         {"orderbase.partition", std::to_string(message.partition())},
                         {"orderbase.offset", std::to_string(message.offset())}});
  return letter;
}

bool keep_only_the_reason(Outgoing& letter) {
  if (letter.headers.back().first == "orderbase.shortened") return false;
  std::erase_if(letter.headers,
                [](const auto& one) { return !one.first.starts_with("orderbase."); });
  letter.headers.emplace_back("orderbase.shortened", "true");
  letter.key = letter.key.value_or("").substr(0, kMaxNameBytes);
  letter.value = "";
  return true;
}

class Intake final : public Bridge {
 public:
  Intake(OrderWriter& store, Options options, std::unique_ptr<Consumer> consumer, Producer dead)
      : store_(store),
        options_(std::move(options)),
        consumer_(std::move(consumer)),
        dead_letters_(std::move(dead)),
        board_({.direction = "in", .topic = options_.in_topic}),
        watcher_([this](const std::stop_token& stop) { watch_lag(stop); }),
        reader_([this](const std::stop_token& stop) { run(stop); }) {}

  Status status() const override { return board_.read(); }

 private:
  // One load is parsed while the one before it is written. Two are never written at once, because a
  // sharded store would not keep their order.
  void run(const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "kafka-in");
    Load writing;
    std::future<BatchResult> written;
    while (!stop.stop_requested() || written.valid()) {
      Load next = stop.stop_requested() ? Load() : take(written.valid() ? 0ms : 100ms);
      Batch batch = parse(next);
      if (written.valid() && !finish(writing, written.get(), stop)) return;
      writing = std::move(next);
      if (!writing.messages.empty()) written = begin(std::move(batch));
    }
  }

  Load take(std::chrono::milliseconds wait) {
    if (must_rewind_ && consumer_->rewind()) must_rewind_ = false;
    Result<std::vector<Incoming>> taken = consumer_->take(wait);
    if (!taken) board_.note(taken.error());
    // What keeps it from reading is told again and again, and its end is not told at all.
    if (!taken || !taken->empty()) failing_until_ = taken ? 0 : system_time() + kFailureMs;
    Load load;
    if (taken) load.messages = *std::move(taken);
    for (std::size_t index = 0; index < load.messages.size(); ++index)
      load.undecided.push_back(index);
    return load;
  }

  // A command for each message that stays undecided.
  Batch parse(Load& load) const {
    Batch batch;
    batch.commands.reserve(load.undecided.size());
    for (const std::size_t index : std::exchange(load.undecided, {})) {
      const Incoming& message = load.messages[index];
      Result<CreateOrder> create = parse_create(message.value().value_or(""));
      if (!create) {
        load.refused.emplace(index, std::move(create.error()));
        continue;
      }
      create->on_conflict = options_.on_conflict;
      // A mirrored order without one is refused, since each of its updates would be a new order.
      if (!create->ref && options_.on_conflict == OnConflict::kError)
        create->ref = ref_for(options_.in_topic, message);
      batch.commands.emplace_back(*std::move(create));
      load.undecided.push_back(index);
    }
    return batch;
  }

  std::future<BatchResult> begin(Batch batch) {
    const auto promise = std::make_shared<std::promise<BatchResult>>();
    store_.write(std::move(batch),
                 [promise](BatchResult all) { promise->set_value(std::move(all)); });
    return promise->get_future();
  }

  // Returns once each message is a durable order or a dead letter, or with false at a stop.
  bool finish(Load& load, BatchResult result, const std::stop_token& stop) {
    Result<> outcome = absorb(load, std::move(result));
    for (; !load.undecided.empty(); outcome = absorb(load, begin(parse(load)).get()))
      if (!outcome && !hold(outcome, stop)) return false;
    while (!(outcome = bury(load, stop)))
      if (!hold(outcome, stop)) return false;
    consumer_->mark_done(load.messages);
    board_.change([&](Status& status) { status.messages += load.messages.size(); });
    if (is_held_.exchange(false)) board_.note({});
    return true;
  }

  // Returns a failure of the store, which says nothing against the messages that it leaves.
  static Result<> absorb(Load& load, BatchResult result) {
    if (!result) return result.error();
    Result<> failure;
    const std::vector<std::size_t> sent = std::exchange(load.undecided, {});
    for (std::size_t i = 0; i < sent.size(); ++i) {
      if ((*result)[i]) continue;
      Error& error = (*result)[i].error();
      if (http_status_of(error.code) >= 500) failure = error;
      // Only the first is surely too large by itself, and not with those before it.
      if (http_status_of(error.code) >= 500 || (error.code == ErrorCode::kTooLarge && i > 0)) {
        load.undecided.push_back(sent[i]);
      } else {
        load.refused.emplace(sent[i], std::move(error));
      }
    }
    return failure;
  }

  Result<> bury(const Load& load, const std::stop_token& stop) {
    if (load.refused.empty()) return {};
    std::vector<Outgoing> letters;
    letters.reserve(load.refused.size());
    for (const auto& [index, reason] : load.refused)
      letters.push_back(dead_letter(options_.in_topic, load.messages[index], reason));
    const auto heed_stop = [&stop]() -> Result<> {
      if (stop.stop_requested()) return Error{ErrorCode::kUnavailable, "the server is stopping"};
      return {};
    };
    TRY(dead_letters_.send(letters, {heed_stop, [](std::size_t /*index*/, Outgoing& letter) {
                                       return keep_only_the_reason(letter);
                                     }}));
    const auto& [index, reason] = *load.refused.rbegin();
    const Incoming& last = load.messages[index];
    board_.note_set_aside(
        letters.size(),
        fmt::format("offset {} of partition {} went to {}: {}", last.offset(), last.partition(),
                    options_.dead_letter_topic, name_of(reason.code)));
    return {};
  }

  // Nothing is taken meanwhile. After long, the group gives this member's partitions to the others.
  bool hold(const Result<>& failure, const std::stop_token& stop) {
    if (stop.stop_requested()) return false;
    is_held_ = true;
    board_.note(failure);
    return pause_for(250ms, stop);
  }

  // Before version 2.2, librdkafka sleeps for a second once its queue is full, unless a request
  // wakes it. So asking often also keeps a backlog flowing.
  void watch_lag(const std::stop_token& stop) {
    constexpr std::uint64_t kBacklog = 1'000;
    for (auto pause = 0ms; pause_for(pause, stop);) {
      const Result<Consumer::Survey> survey = consumer_->survey();
      board_.change([&](Status& status) {
        status.lag_messages = survey ? std::optional(survey->lag) : std::nullopt;
      });
      if (survey && survey->was_made_again && !must_rewind_.exchange(true))
        log_warning("the topic was made again, so it is read from its start",
                    {{"topic", options_.in_topic}});
      if (!is_held_ && system_time() >= failing_until_)
        board_.note(survey ? Result<>() : survey.error());
      pause = survey && survey->lag > kBacklog && !is_held_ ? 50ms : 500ms;
    }
  }

  OrderWriter& store_;
  const Options options_;
  std::unique_ptr<Consumer> consumer_;
  Producer dead_letters_;
  StatusBoard board_;
  std::atomic<bool> is_held_ = false;
  std::atomic<bool> must_rewind_ = false;
  std::atomic<Timestamp> failing_until_ = 0;
  std::jthread watcher_;
  std::jthread reader_;
};

}  // namespace

Result<std::unique_ptr<Bridge>> start_intake(OrderWriter& store, const Options& options) {
  Producer dead_letters = TRY(Producer::open(options.cluster, options.dead_letter_topic));
  auto consumer = TRY(Consumer::open(options.cluster, options.in_topic, options.memory_bytes));
  return std::make_unique<Intake>(store, options, std::move(consumer), std::move(dead_letters));
}

}  // namespace orderbase::kafka
