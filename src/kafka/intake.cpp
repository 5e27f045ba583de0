// The intake creates an order for each message of the in topic. One thread reads and writes, a
// second checks the partitions, and a third reports the lag. An offset is saved only after its
// order is durable, so a crash repeats messages, which their refs make harmless.

#include <algorithm>
#include <deque>
#include <future>
#include <thread>

#include <fmt/core.h>
#include <pthread.h>

#include "base/threads.h"
#include "kafka/first_offsets.h"
#include "kafka/messages.h"
#include "kafka/partition_checks.h"
#include "kafka/shared_status.h"
#include "kafka/steps.h"

namespace orderbase::kafka {
namespace {

using namespace std::chrono_literals;

// No batch is written unless the partitions have passed a check that began within this time. We
// assume that deleting, creating and refilling a topic takes longer.
constexpr std::chrono::milliseconds kCheckInterval = 500ms;
// The next check begins early and runs beside the writes, so that they seldom wait for it.
constexpr std::chrono::milliseconds kCheckLead = 150ms;
// A topic that is made again is silent for a while. So messages that end a silence of this length
// wait for a new check, which costs no throughput as nothing else is waiting.
constexpr std::chrono::milliseconds kSilence = 100ms;
constexpr std::chrono::milliseconds kCopyInterval = 5s;
// Every save includes the reasons of unsent dead letters, so few may wait.
constexpr std::size_t kDeadLettersAtOnce = 50;

// Messages on their way into the store. All indexes refer to `messages`.
struct MessageBatch {
  std::vector<Incoming> messages;
  Offsets ends;
  std::optional<std::int32_t> replaced;  // a partition whose last stored message has changed
  // The commands of a batch that is one step, until it begins. Other steps are parsed again.
  std::vector<Command> commands;
  std::vector<Accounts> accounts;
  std::deque<Step> steps;
  std::map<std::size_t, Error> refused;  // whose dead letters have not been sent yet
  std::future<BatchResult> written;      // the result of the first step, once it has begun
};

// The periodic check of the partitions. The offsets are saved after each.
struct PeriodicCheck {
  using Time = std::chrono::steady_clock::time_point;

  Time passed_at;            // when the last one that has passed began
  Time busy_at = passed_at;  // when messages were last written
  Time began_at;
  std::future<Result<IdentityReport>> running;
};

// Whether a step that failed as a whole is tried again in two halves. A follower's step is one
// request to the leader, which may take less.
bool calls_for_halves(const Step& step, const Error& error) {
  if (step.is_atomic) return http_status_of(error.code) < 500;
  return error.code == ErrorCode::kTooLarge && step.indexes.size() > 1;
}

class Intake final : public Connector {
 public:
  Intake(const StoreAccess& store, Options options, Topic topic, Producer dead_letters)
      : store_(store),
        options_(std::move(options)),
        topic_(std::move(topic)),
        dead_letters_(std::move(dead_letters)),
        planner_(store.is_sharded, options_.lifecycle),
        checks_(topic_, options_),
        assignment_(store.meta, options_.in_topic, !store.has_other_servers),
        status_({.direction = "in", .topic = options_.in_topic}),
        monitor_([this](const std::stop_token& stop) { monitor(stop); }),
        reader_([this](const std::stop_token& stop) { run(stop); }) {}

  Status status() const override { return status_.read(); }

  void stop() override {
    reader_ = {};
    monitor_ = {};
  }

 private:
  void run(const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "kafka-in");
    stop_ = stop;
    while (!stop.stop_requested()) {
      const Result<> done = read_assignment();
      if (done || stop.stop_requested()) continue;
      status_.set_problem(done.error().message);
      pause_for(kCheckInterval, stop);
    }
    assignment_.leave();
  }

  // Reads from the saved offsets until a stop, a failure, or a change of the assignment.
  Result<> read_assignment() {
    const OffsetRanges ranges = TRY(topic_.ranges());
    TRY(join(ranges));
    Offsets from;
    for (const auto& [number, partition] : assignment_.partitions()) {
      if (partition.is_stopped() || !ranges.contains(number)) continue;
      // The last stored message is read again, to check that the partition has not been replaced.
      const bool has_last = partition.last_offset >= ranges.at(number).start;
      from[number] = has_last ? *partition.last_offset : partition.next;
    }
    const auto consumer = TRY(Consumer::open(options_.cluster, ClientRole::kConsumer,
                                             options_.in_topic, from, options_.memory_bytes));
    const Result<> read = read_from(*consumer, ranges);
    const Result<> saved = assignment_.save();
    return read ? saved : read;
  }

  Result<> join(const OffsetRanges& ranges) {
    TRY(assignment_.join([&](IntakeState& state) -> Result<> {
      if (state.version == kMissingVersion)
        TRY(choose_first_offsets(state, store_, options_, topic_, ranges, stop_));
      for (const auto& [number, range] : ranges) state.partitions.try_emplace(number);
      return has_joined_ ? Result<>() : checks_.rewind(state, ranges);
    }));
    has_joined_ = true;
    // The ranges are fetched again, because a partition's last owner may have read past them.
    const Timestamp now = assignment_.saved().now;
    const IdentityReport report = TRY(checks_.check_identity(assignment_.partitions(), now));
    TRY(checks_.apply(report, assignment_.partitions(), now));
    checks_.check_retention(assignment_.partitions(), report.ranges, now);
    return assignment_.save();
  }

  // One batch is parsed while the one before it is written. Two are never written at once, because
  // a sharded store would not keep their order.
  Result<> read_from(Consumer& consumer, const OffsetRanges& ranges) {
    PeriodicCheck check{.passed_at = std::chrono::steady_clock::now()};
    for (MessageBatch writing; true;) {
      Result<Consumer::Polled> polled = consumer.poll(writing.messages.empty() ? 100ms : 0ms);
      Result<MessageBatch> next = polled ? parse(std::move(*polled)) : polled.error();
      TRY(finish(writing));
      if (!next) return next.error();
      if (stop_.stop_requested()) return {};
      if (next->replaced) {
        const std::int32_t number = *next->replaced;
        const OffsetRanges latest = TRY(topic_.ranges());
        return checks_.start_over(number, assignment_.partitions().at(number), latest,
                                  system_time());
      }
      if (!writing.messages.empty()) check.busy_at = std::chrono::steady_clock::now();
      if (!TRY(keep_checking(check, *next, ranges))) return {};
      // The finished batch is freed after the next write has begun, while the store is busy.
      std::swap(writing, *next);
      if (!writing.steps.empty()) TRY(retry([&] { return begin_step(writing); }));
    }
  }

  // Returns whether to read on. It waits only if the last check that has passed is too old.
  Result<bool> keep_checking(PeriodicCheck& check, const MessageBatch& next,
                             const OffsetRanges& at_start) {
    const auto now = std::chrono::steady_clock::now();
    const bool ends_silence = !next.messages.empty() && now - check.busy_at >= kSilence;
    const auto oldest_allowed = ends_silence ? now : now - kCheckInterval;
    while (check.passed_at < std::min(oldest_allowed + kCheckLead, now)) {
      if (!check.running.valid()) {
        check.began_at = now;
        check.running = std::async(std::launch::async, &PartitionChecks::check_identity, &checks_,
                                   assignment_.partitions(), assignment_.saved().now);
      }
      const bool is_overdue = check.passed_at < oldest_allowed;
      if (!is_overdue && check.running.wait_for(0ms) != std::future_status::ready) break;
      if (!TRY(may_continue(TRY(check.running.get()), at_start))) return false;
      check.passed_at = check.began_at;
    }
    return true;
  }

  Result<bool> may_continue(const IdentityReport& report, const OffsetRanges& at_start) {
    TRY(checks_.apply(report, assignment_.partitions(), assignment_.saved().now));
    // Starting again from the saved offsets would repeat the dead letters since then.
    TRY(retry([this] { return assignment_.save(); }));
    status_.set_problem(stopping_loss(assignment_.saved()));
    const auto number = &OffsetRanges::value_type::first;
    return report.replaced.empty() && assignment_.is_balanced() &&
           std::ranges::equal(report.ranges, at_start, {}, number, number);
  }

  Result<MessageBatch> parse(Consumer::Polled polled) {
    MessageBatch batch{.ends = std::move(polled.ends)};
    if (polled.messages.empty()) return batch;
    TRY(store_.catch_up());
    const std::shared_ptr<const Policy> policy = TRY(store_.policy.policy());
    batch.accounts.reserve(polled.messages.size());
    batch.commands.reserve(polled.messages.size());
    std::vector<std::size_t> undecided;
    for (Incoming& message : polled.messages) {
      const PartitionState& partition = assignment_.partitions().at(message.partition());
      if (message.offset() < partition.next) {
        if (message.offset() == partition.last_offset &&
            message_hash(options_.in_topic, message) != partition.last_hash)
          batch.replaced = message.partition();
        continue;
      }
      const std::size_t index = batch.messages.size();
      Accounts& accounts = batch.accounts.emplace_back();
      if (const auto before = partition.refused.find(message.offset());
          before != partition.refused.end()) {
        if (before->second) batch.refused.emplace(index, *before->second);
      } else if (Result<CreateOrder> parsed = create_from(message, options_)) {
        accounts = planner_.accounts_of(*parsed, *policy);
        batch.commands.emplace_back(*std::move(parsed));
        undecided.push_back(index);
      } else {
        batch.refused.emplace(index, std::move(parsed.error()));
      }
      batch.messages.push_back(std::move(message));
    }
    plan_first(batch, undecided);
    if (batch.steps.size() > 1) batch.commands.clear();
    return batch;
  }

  void plan_first(MessageBatch& batch, std::span<const std::size_t> chosen) const {
    const std::vector<Step> steps = planner_.plan(batch.accounts, chosen);
    batch.steps.insert(batch.steps.begin(), steps.begin(), steps.end());
  }

  Result<> begin_step(MessageBatch& batch) {
    const Step& step = batch.steps.front();
    // The lease may have expired, and another server may have refused some of these messages.
    TRY(assignment_.save_if_due());
    Batch request{.commands = std::exchange(batch.commands, {}), .atomic = step.is_atomic};
    if (request.commands.empty()) {
      request.commands.reserve(step.indexes.size());
      for (const std::size_t index : step.indexes)
        request.commands.emplace_back(TRY(create_from(batch.messages[index], options_)));
    }
    const auto promise = std::make_shared<std::promise<BatchResult>>();
    batch.written = promise->get_future();
    store_.writer.write(std::move(request),
                        [promise](BatchResult all) { promise->set_value(std::move(all)); });
    return {};
  }

  // Waits for the step, and keeps in it the messages that must be sent again. It returns an error
  // only if the store has failed, which is no reason to refuse a message.
  Result<> end_step(MessageBatch& batch) {
    // The lease is renewed during a slow write. If it is lost anyway, the next save fails.
    while (batch.written.wait_for(kMetaLeaseRenewal) != std::future_status::ready)
      static_cast<void>(assignment_.save_if_due());
    BatchResult result = batch.written.get();
    Step& step = batch.steps.front();
    if (!result && !calls_for_halves(step, result.error())) return result.error();
    const std::vector<std::size_t> sent = std::exchange(step.indexes, {});
    if (!result) {
      batch.steps.pop_front();
      plan_first(batch, std::span(sent).subspan(sent.size() / 2));
      plan_first(batch, std::span(sent).first(sent.size() / 2));
      return {};
    }
    Result<> failure;
    for (std::size_t i = 0; i < sent.size(); ++i) {
      if ((*result)[i]) continue;
      Error& error = (*result)[i].error();
      const bool has_failed = http_status_of(error.code) >= 500;
      if (has_failed) failure = error;
      // A later message may be too large only together with those before it, so it is retried.
      if (has_failed || (error.code == ErrorCode::kTooLarge && i > 0)) {
        step.indexes.push_back(sent[i]);
      } else {
        batch.refused.emplace(sent[i], std::move(error));
      }
    }
    if (step.indexes.empty()) batch.steps.pop_front();
    return failure;
  }

  // Returns once each message is a durable order or a dead letter.
  Result<> finish(MessageBatch& batch) {
    do {
      if (!batch.steps.empty()) {
        TRY(retry([&]() -> Result<> {
          if (!batch.written.valid()) TRY(begin_step(batch));
          return end_step(batch);
        }));
      }
      TRY(save_refusals(batch));
      if (batch.refused.size() >= (batch.steps.empty() ? 1 : kDeadLettersAtOnce))
        TRY(send_dead_letters(batch));
    } while (!batch.steps.empty());
    advance_offsets(batch);
    status_.change([&](Status& status) { status.messages += batch.messages.size(); });
    return {};
  }

  std::optional<Error>& stored_reason(const Incoming& message) {
    return assignment_.partitions().at(message.partition()).refused[message.offset()];
  }

  // A refusal is saved before its dead letter is sent, and before any later step is written.
  // Otherwise the message could be accepted when it is read again after a crash.
  Result<> save_refusals(const MessageBatch& batch) {
    bool has_new = false;
    for (const auto& [index, reason] : batch.refused)
      if (!std::exchange(stored_reason(batch.messages[index]), reason)) has_new = true;
    return has_new ? retry([this] { return assignment_.save(); }) : Result<>();
  }

  Result<> send_dead_letters(MessageBatch& batch) {
    std::vector<Outgoing> messages;
    messages.reserve(batch.refused.size());
    for (const auto& [index, reason] : batch.refused)
      messages.push_back(dead_letter(options_.in_topic, batch.messages[index], reason));
    const Producer::Hooks hooks{
        .on_wait =
            [this] {
              return stop_.stop_requested() ? check_not_stopping(stop_) : assignment_.save_if_due();
            },
        .shorten = [](std::size_t /*index*/,
                      Outgoing& message) { return shorten_dead_letter(message); }};
    TRY(retry([&] { return dead_letters_.send(messages, hooks); }));

    for (const auto& [index, reason] : batch.refused) stored_reason(batch.messages[index]).reset();
    const auto& [index, reason] = *batch.refused.rbegin();
    const Incoming& last = batch.messages[index];
    status_.add_set_aside(
        messages.size(),
        fmt::format("offset {} of partition {} went to {}: {}", last.offset(), last.partition(),
                    options_.dead_letter_topic, name_of(reason.code)));
    batch.refused.clear();
    return {};
  }

  void advance_offsets(const MessageBatch& batch) {
    std::map<std::int32_t, const Incoming*> lasts;
    for (const Incoming& message : batch.messages) {
      Timestamp& latest = assignment_.partitions().at(message.partition()).latest_time;
      latest = std::max(latest, message.timestamp());
      lasts[message.partition()] = &message;
    }
    for (const auto& [number, last] : lasts) {
      PartitionState& partition = assignment_.partitions().at(number);
      partition.next = last->offset() + 1;
      partition.last_offset = last->offset();
      partition.last_hash = message_hash(options_.in_topic, *last);
      partition.refused.erase(partition.refused.begin(),
                              partition.refused.lower_bound(partition.next));
    }
    for (const auto& [number, end] : batch.ends) {
      std::int64_t& next = assignment_.partitions().at(number).next;
      next = std::max(next, end);
    }
  }

  // Retries until it succeeds, the server stops, or the partitions are lost. Nothing is read
  // meanwhile.
  Result<> retry(const std::function<Result<>()>& attempt) {
    while (true) {
      Result<> outcome = attempt();
      if (outcome || outcome.error().code == ErrorCode::kVersionConflict || stop_.stop_requested())
        return outcome;
      status_.set_problem(outcome.error().message);
      if (!pause_for(250ms, stop_)) return outcome;
    }
  }

  // Reports the lag and copies the saved offsets to the group, even while the reader is blocked. It
  // stops after the reader, so that the last copy has the final offsets.
  void monitor(const std::stop_token& stop) {
    Result<> copied;
    auto copy_at = std::chrono::steady_clock::now();
    for (bool is_last = false; !is_last;) {
      is_last = !pause_for(kCheckInterval, stop);
      if (is_last && !status_.read().lag_messages) return;  // the brokers are down
      const Result<IntakeState> state = read_intake_state(store_.meta, options_.in_topic);
      const std::optional<std::uint64_t> lag = state ? lag_of(*state) : std::nullopt;
      status_.change([&](Status& status) {
        status.lag_messages = lag;
        if (state) status.loss = alarming_loss(*state);
      });
      if (!lag || (!is_last && std::chrono::steady_clock::now() < copy_at)) continue;
      copy_at = std::chrono::steady_clock::now() + kCopyInterval;
      const bool was_copied = std::exchange(copied, copy_to_group(*state)).has_value();
      if (was_copied && !copied) log_warning(copied.error().message);
    }
  }

  std::optional<std::uint64_t> lag_of(const IntakeState& state) const {
    if (state.version == kMissingVersion) return std::nullopt;
    const Result<OffsetRanges> ranges = topic_.ranges();
    if (!ranges) return std::nullopt;
    std::uint64_t lag = 0;
    for (const auto& [number, range] : *ranges) {
      const auto found = state.partitions.find(number);
      const std::int64_t next = found == state.partitions.end() ? 0 : found->second.next;
      lag += range.end - (next > range.end ? range.start : std::max(next, range.start));
    }
    return lag;
  }

  // The copy serves Kafka's own tools, and a new store that this one's orders are moved to.
  Result<> copy_to_group(const IntakeState& state) const {
    if (state.foreign_group == topic_.group()) return {};
    Offsets offsets;
    for (const auto& [number, partition] : state.partitions) offsets[number] = partition.next;
    return topic_.copy_to_group(offsets);
  }

  const StoreAccess store_;
  const Options options_;
  const Topic topic_;
  Producer dead_letters_;
  const StepPlanner planner_;
  const PartitionChecks checks_;
  Assignment assignment_;
  std::stop_token stop_;  // the reader's
  bool has_joined_ = false;
  SharedStatus status_;
  std::jthread monitor_;
  std::jthread reader_;
};

}  // namespace

Result<std::unique_ptr<Connector>> start_intake(const StoreAccess& store, const Options& options) {
  Producer dead_letters = TRY(Producer::open(options.cluster, options.dead_letter_topic));
  // This consumer is discarded. It is opened so that a wrong setting fails the start.
  TRY(Consumer::open(options.cluster, ClientRole::kConsumer, options.in_topic, {},
                     options.memory_bytes));
  Topic topic = TRY(Topic::open(options.cluster, ClientRole::kConsumer, options.in_topic));
  return std::make_unique<Intake>(store, options, std::move(topic), std::move(dead_letters));
}

}  // namespace orderbase::kafka
