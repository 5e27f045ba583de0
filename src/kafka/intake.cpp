#include <algorithm>
#include <deque>
#include <future>
#include <thread>

#include <fmt/core.h>
#include <pthread.h>

#include "base/thread_pool.h"
#include "kafka/first_offsets.h"
#include "kafka/lease.h"
#include "kafka/messages.h"
#include "kafka/partition_checks.h"
#include "kafka/status_board.h"
#include "kafka/steps.h"

namespace orderbase::kafka {
namespace {

using namespace std::chrono_literals;

// How often the brokers are asked, and the offsets saved. No topic is deleted, made again and
// filled in less.
constexpr std::chrono::milliseconds kCheckInterval = 500ms;
constexpr std::chrono::milliseconds kCopyInterval = 5s;
// Until they are sent, each save has their reasons.
constexpr std::size_t kLettersAtOnce = 50;

bool is_sharded(const Store& store) {
  return store.database_of(0).has_value();
}

// Messages on their way into the store. Indexes are of `messages`.
struct Load {
  std::vector<Incoming> messages;
  Offsets ends;
  std::optional<std::int32_t> replaced;  // a partition whose last message came again as another
  std::vector<std::optional<CreateOrder>> creates;  // until they are first sent
  std::vector<Accounts> accounts;
  std::deque<Step> steps;
  std::map<std::size_t, Error> refused;  // and not yet dead letters
  std::future<BatchResult> written;      // the first of the steps, once it has begun
};

class Intake final : public Bridge {
 public:
  Intake(Store& store, Options options, Topic topic, Producer dead_letters)
      : store_(store),
        options_(std::move(options)),
        topic_(std::move(topic)),
        dead_letters_(std::move(dead_letters)),
        planner_(is_sharded(store), options_.lifecycle),
        checks_(topic_, options_),
        share_(store, options_.in_topic, !is_sharded(store)),
        board_({.direction = "in", .topic = options_.in_topic}),
        watcher_([this](const std::stop_token& stop) { watch(stop); }),
        reader_([this](const std::stop_token& stop) { run(stop); }) {}

  Status status() const override { return board_.read(); }

 private:
  void run(const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "kafka-in");
    stop_ = stop;
    while (!stop.stop_requested()) {
      const Result<> done = read_share();
      if (done || stop.stop_requested()) continue;
      board_.note(done);
      pause_for(kCheckInterval, stop);
    }
    share_.leave();
  }

  // From the saved offsets until a stop, a failure, or a change in what this server should read.
  Result<> read_share() {
    const Extents extents = TRY(topic_.extents());
    TRY(join(extents));
    Offsets from;
    for (const auto& [number, partition] : share_.partitions()) {
      if (partition.is_stopped() || !extents.contains(number)) continue;
      // The last message comes again, to show that the partition is the same one.
      const bool has_last = partition.last_offset >= extents.at(number).start;
      from[number] = has_last ? *partition.last_offset : partition.next;
    }
    const auto consumer = TRY(Consumer::open(options_.cluster, Side::kConsumer, options_.in_topic,
                                             from, options_.memory_bytes));
    const Result<> read = read_from(*consumer, extents);
    const Result<> saved = share_.save();
    return read ? saved : read;
  }

  Result<> join(const Extents& extents) {
    TRY(share_.join([&](Progress& progress) -> Result<> {
      if (progress.version == kMissingVersion)
        TRY(choose_first_offsets(progress, store_, options_, topic_, extents, stop_));
      for (const auto& [number, extent] : extents) progress.partitions.try_emplace(number);
      return has_joined_ ? Result<>() : checks_.rewind(progress, extents);
    }));
    has_joined_ = true;
    // Asked again, as the partitions' last owner may have read on since.
    const Extents latest = TRY(topic_.extents());
    TRY(checks_.check_identity(share_.partitions(), latest, share_.saved().now));
    checks_.check_retention(share_.partitions(), latest, share_.saved().now);
    return share_.save();
  }

  // One load is parsed while the one before it is written. Two are never written at once, because a
  // sharded store would not keep their order.
  Result<> read_from(Consumer& consumer, const Extents& extents) {
    auto checked_at = std::chrono::steady_clock::now();
    for (Load writing; true;) {
      Result<Consumer::Taken> taken = consumer.take(writing.messages.empty() ? 100ms : 0ms);
      Load next = taken ? parse(std::move(*taken)) : Load();
      TRY(finish(writing));
      if (!taken) return taken.error();
      if (stop_.stop_requested()) return {};
      if (next.replaced) {
        const std::int32_t number = *next.replaced;
        const Extents latest = TRY(topic_.extents());
        return checks_.start_over(number, share_.partitions().at(number), latest, system_time());
      }
      if (std::chrono::steady_clock::now() - checked_at >= kCheckInterval) {
        checked_at = std::chrono::steady_clock::now();
        if (!TRY(may_read_on(extents))) return {};
      }
      writing = std::move(next);
      if (!writing.steps.empty()) TRY(persist([&] { return begin_step(writing); }));
    }
  }

  Result<bool> may_read_on(const Extents& at_start) {
    const Extents extents = TRY(topic_.extents());
    const bool has_replaced =
        TRY(checks_.check_identity(share_.partitions(), extents, share_.saved().now));
    TRY(share_.save());
    const std::optional<std::string> loss = stopping_loss(share_.saved());
    board_.note(loss ? Result<>(Error{ErrorCode::kUnavailable, *loss}) : Result<>());
    const auto number = &Extents::value_type::first;
    return !has_replaced && share_.is_balanced() &&
           std::ranges::equal(extents, at_start, {}, number, number);
  }

  Load parse(Consumer::Taken taken) {
    Load load{.ends = std::move(taken.ends)};
    load.creates.reserve(taken.messages.size());
    std::vector<std::size_t> undecided;
    for (Incoming& message : taken.messages) {
      const Partition& partition = share_.partitions().at(message.partition());
      if (message.offset() < partition.next) {
        if (message.offset() == partition.last_offset &&
            message_hash(options_.in_topic, message) != partition.last_hash)
          load.replaced = message.partition();
        continue;
      }
      const std::size_t index = load.messages.size();
      std::optional<CreateOrder>& create = load.creates.emplace_back();
      if (const auto before = partition.refused.find(message.offset());
          before != partition.refused.end()) {
        if (before->second) load.refused.emplace(index, *before->second);
      } else if (Result<CreateOrder> parsed = create_from(message, options_)) {
        create = *std::move(parsed);
        undecided.push_back(index);
      } else {
        load.refused.emplace(index, std::move(parsed.error()));
      }
      load.accounts.push_back(create ? planner_.accounts_of(*create) : Accounts());
      load.messages.push_back(std::move(message));
    }
    plan_first(load, undecided);
    return load;
  }

  void plan_first(Load& load, std::span<const std::size_t> chosen) const {
    const std::vector<Step> steps = planner_.plan(load.accounts, chosen);
    load.steps.insert(load.steps.begin(), steps.begin(), steps.end());
  }

  Result<> begin_step(Load& load) {
    const Step& step = load.steps.front();
    // Another server may have had the partitions meanwhile, and refused some of these.
    TRY(share_.keep());
    Batch batch{.atomic = step.is_atomic};
    batch.commands.reserve(step.indexes.size());
    for (const std::size_t index : step.indexes) {
      std::optional<CreateOrder> create = std::exchange(load.creates[index], std::nullopt);
      if (!create) create = TRY(create_from(load.messages[index], options_));
      batch.commands.emplace_back(*std::move(create));
    }
    const auto promise = std::make_shared<std::promise<BatchResult>>();
    load.written = promise->get_future();
    store_.write(std::move(batch),
                 [promise](BatchResult all) { promise->set_value(std::move(all)); });
    return {};
  }

  // Leaves of the step what has to be sent again, and returns a failure of the store, which says
  // nothing against those messages.
  Result<> end_step(Load& load) {
    // The lease must outlast the write. If it does not, the next save says so.
    while (load.written.wait_for(kRenewalInterval) != std::future_status::ready)
      static_cast<void>(share_.keep());
    BatchResult result = load.written.get();
    Step& step = load.steps.front();
    if (!result && (!step.is_atomic || http_status_of(result.error().code) >= 500))
      return result.error();
    const std::vector<std::size_t> sent = std::exchange(step.indexes, {});
    if (!result) {
      load.steps.pop_front();
      plan_first(load, std::span(sent).subspan(sent.size() / 2));
      plan_first(load, std::span(sent).first(sent.size() / 2));
      return {};
    }
    Result<> failure;
    for (std::size_t i = 0; i < sent.size(); ++i) {
      if ((*result)[i]) continue;
      Error& error = (*result)[i].error();
      const bool has_failed = http_status_of(error.code) >= 500;
      if (has_failed) failure = error;
      // Only the first is surely too large by itself, and not with those before it.
      if (has_failed || (error.code == ErrorCode::kTooLarge && i > 0)) {
        step.indexes.push_back(sent[i]);
      } else {
        load.refused.emplace(sent[i], std::move(error));
      }
    }
    if (step.indexes.empty()) load.steps.pop_front();
    return failure;
  }

  // Returns once each message is a durable order or a dead letter.
  Result<> finish(Load& load) {
    do {
      if (!load.steps.empty()) {
        TRY(persist([&]() -> Result<> {
          if (!load.written.valid()) TRY(begin_step(load));
          return end_step(load);
        }));
      }
      TRY(save_refusals(load));
      if (load.refused.size() >= (load.steps.empty() ? 1 : kLettersAtOnce))
        TRY(send_dead_letters(load));
    } while (!load.steps.empty());
    move_past(load);
    board_.change([&](Status& status) { status.messages += load.messages.size(); });
    return {};
  }

  std::optional<Error>& stored_reason(const Incoming& message) {
    return share_.partitions().at(message.partition()).refused[message.offset()];
  }

  // A refusal is in the store before its letter is sent, and before any later step is written.
  Result<> save_refusals(const Load& load) {
    bool has_new = false;
    for (const auto& [index, reason] : load.refused)
      if (!std::exchange(stored_reason(load.messages[index]), reason)) has_new = true;
    return has_new ? persist([this] { return share_.save(); }) : Result<>();
  }

  Result<> send_dead_letters(Load& load) {
    std::vector<Outgoing> letters;
    letters.reserve(load.refused.size());
    for (const auto& [index, reason] : load.refused)
      letters.push_back(dead_letter(options_.in_topic, load.messages[index], reason));
    const Producer::Hooks hooks{
        .on_wait =
            [this] { return stop_.stop_requested() ? check_not_stopping(stop_) : share_.keep(); },
        .shorten = [](std::size_t /*index*/,
                      Outgoing& letter) { return keep_only_the_reason(letter); }};
    TRY(persist([&] { return dead_letters_.send(letters, hooks); }));

    for (const auto& [index, reason] : load.refused) stored_reason(load.messages[index]).reset();
    const auto& [index, reason] = *load.refused.rbegin();
    const Incoming& last = load.messages[index];
    board_.note_set_aside(
        letters.size(),
        fmt::format("offset {} of partition {} went to {}: {}", last.offset(), last.partition(),
                    options_.dead_letter_topic, name_of(reason.code)));
    load.refused.clear();
    return {};
  }

  void move_past(const Load& load) {
    std::map<std::int32_t, const Incoming*> lasts;
    for (const Incoming& message : load.messages) {
      Timestamp& latest = share_.partitions().at(message.partition()).latest_time;
      latest = std::max(latest, message.timestamp());
      lasts[message.partition()] = &message;
    }
    for (const auto& [number, last] : lasts) {
      Partition& partition = share_.partitions().at(number);
      partition.next = last->offset() + 1;
      partition.last_offset = last->offset();
      partition.last_hash = message_hash(options_.in_topic, *last);
      partition.refused.erase(partition.refused.begin(),
                              partition.refused.lower_bound(partition.next));
    }
    for (const auto& [number, end] : load.ends) {
      std::int64_t& next = share_.partitions().at(number).next;
      next = std::max(next, end);
    }
  }

  // Tries until it works, the server stops, or the partitions are lost. Nothing is read meanwhile.
  Result<> persist(const std::function<Result<>()>& attempt) {
    while (true) {
      Result<> outcome = attempt();
      if (outcome || outcome.error().code == ErrorCode::kVersionConflict || stop_.stop_requested())
        return outcome;
      board_.note(outcome);
      if (!pause_for(250ms, stop_)) return outcome;
    }
  }

  // Reports on the saved offsets, also while the reader is held up. It ends after the reader.
  void watch(const std::stop_token& stop) {
    Result<> copied;
    auto copy_at = std::chrono::steady_clock::now();
    for (bool is_last = false; !is_last;) {
      is_last = !pause_for(kCheckInterval, stop);
      if (is_last && !board_.read().lag_messages) return;  // no stop waits for a dead broker
      const Result<Progress> progress = read_progress(store_, options_.in_topic);
      const std::optional<std::uint64_t> lag = progress ? lag_of(*progress) : std::nullopt;
      board_.change([&](Status& status) {
        status.lag_messages = lag;
        if (progress) status.loss = alarming_loss(*progress);
      });
      if (!lag || (!is_last && std::chrono::steady_clock::now() < copy_at)) continue;
      copy_at = std::chrono::steady_clock::now() + kCopyInterval;
      const bool was_copied = std::exchange(copied, copy_to_group(*progress)).has_value();
      if (was_copied && !copied) log_warning(copied.error().message);
    }
  }

  std::optional<std::uint64_t> lag_of(const Progress& progress) const {
    if (progress.version == kMissingVersion) return std::nullopt;
    const Result<Extents> extents = topic_.extents();
    if (!extents) return std::nullopt;
    std::uint64_t lag = 0;
    for (const auto& [number, extent] : *extents) {
      const auto found = progress.partitions.find(number);
      const std::int64_t next = found == progress.partitions.end() ? 0 : found->second.next;
      lag += extent.end - (next > extent.end ? extent.start : std::max(next, extent.start));
    }
    return lag;
  }

  // For Kafka's own tools, and for a store that this one's orders are moved to.
  Result<> copy_to_group(const Progress& progress) const {
    if (progress.foreign_group == topic_.group()) return {};
    Offsets offsets;
    for (const auto& [number, partition] : progress.partitions) offsets[number] = partition.next;
    return topic_.copy_to_group(offsets);
  }

  Store& store_;
  const Options options_;
  const Topic topic_;
  Producer dead_letters_;
  const StepPlanner planner_;
  const PartitionChecks checks_;
  Share share_;
  std::stop_token stop_;  // the reader's
  bool has_joined_ = false;
  StatusBoard board_;
  std::jthread watcher_;
  std::jthread reader_;
};

}  // namespace

Result<std::unique_ptr<Bridge>> start_intake(Store& store, const Options& options) {
  Producer dead_letters = TRY(Producer::open(options.cluster, options.dead_letter_topic));
  // Only so that a wrong setting stops the start.
  TRY(Consumer::open(options.cluster, Side::kConsumer, options.in_topic, {}, options.memory_bytes));
  Topic topic = TRY(Topic::open(options.cluster, Side::kConsumer, options.in_topic));
  return std::make_unique<Intake>(store, options, std::move(topic), std::move(dead_letters));
}

}  // namespace orderbase::kafka
