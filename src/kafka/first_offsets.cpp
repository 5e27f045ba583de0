#include "kafka/first_offsets.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/log.h"
#include "kafka/messages.h"
#include "orders/decide.h"
#include "orders/validate.h"

namespace orderbase::kafka {
namespace {

constexpr std::int64_t kSampleOffsets = 1'000;

// A valid order from shortly before the group's offset.
struct Sample {
  std::int64_t offset;
  OrderFilter identity;
  bool may_be_refused;  // if so, its absence from the store proves nothing
};

using Samples = std::map<std::int32_t, std::vector<Sample>>;

bool may_be_refused(const CreateOrder& create, const Policy& policy, const Lifecycle& lifecycle) {
  if (create.require_funds) return true;
  const Result<Decision> decision =
      decide(Command(create), {.now = system_time(), .policy = &policy}, lifecycle);
  return !decision || !decision->guards.empty();
}

Result<Samples> read_samples(const Options& options, const Policy& policy, const Offsets& until,
                             const OffsetRanges& ranges, const std::stop_token& stop) {
  Offsets unread;
  for (const auto& [partition, offset] : until) {
    const std::int64_t first = std::max(ranges.at(partition).start, offset - kSampleOffsets);
    if (first < offset) unread[partition] = first;
  }
  Samples samples;
  const auto note = [&](const Incoming& message) {
    if (message.offset() >= until.at(message.partition())) {
      unread.erase(message.partition());
    } else if (const Result<CreateOrder> create = create_from(message, options);
               create && validate(*create, options.lifecycle)) {
      samples[message.partition()].push_back(
          {message.offset(),
           {.buyer = create->buyer, .seller = create->seller, .ref = create->ref},
           may_be_refused(*create, policy, options.lifecycle)});
    }
  };
  const auto consumer = TRY(Consumer::open(options.cluster, ClientRole::kConsumer, options.in_topic,
                                           unread, options.memory_bytes));
  while (!unread.empty()) {
    TRY(check_not_stopping(stop));
    const Consumer::Polled polled = TRY(consumer->poll(std::chrono::milliseconds(100)));
    std::ranges::for_each(polled.messages, note);
    for (const auto& [partition, end] : polled.ends) unread.erase(partition);
  }
  return samples;
}

struct SampleResult {
  bool has_one = false;
  // The first missing sample after the last stored one, unless it may have been refused.
  std::optional<std::int64_t> first_missing;
};

Result<SampleResult> compare_with_store(const OrderReader& store,
                                        const std::vector<Sample>& samples) {
  SampleResult result;
  for (auto sample = samples.rbegin(); sample != samples.rend() && !result.has_one; ++sample) {
    result.has_one = !TRY(store.list({.filter = sample->identity, .limit = 1})).orders.empty();
    if (!result.has_one && !sample->may_be_refused) result.first_missing = sample->offset;
  }
  return result;
}

// Returns the group's offsets, moved back to any missing order, or nothing if they are another
// store's.
Result<std::optional<Offsets>> adopt(GroupOffsets group, const StoreAccess& store,
                                     const Options& options, const OffsetRanges& ranges,
                                     const std::stop_token& stop) {
  TRY(store.catch_up());
  ChangePage first;
  while (first.orders.empty() && !first.caught_up)
    first = TRY(store.source.scan(first.next_cursor, 1));
  if (first.orders.empty()) return std::nullopt;

  bool has_some = false;
  bool lacks_some = false;
  const std::shared_ptr<const Policy> policy = TRY(store.policy.policy());
  const Samples samples = TRY(read_samples(options, *policy, group.offsets, ranges, stop));
  for (const auto& [partition, of_partition] : samples) {
    const SampleResult result = TRY(compare_with_store(store.reader, of_partition));
    has_some = has_some || result.has_one;
    lacks_some = lacks_some || result.first_missing;
    if (!result.first_missing) continue;
    group.offsets[partition] = result.has_one ? *result.first_missing : ranges.at(partition).start;
  }
  if (!has_some && (lacks_some || group.are_copies)) return std::nullopt;
  return std::move(group.offsets);
}

}  // namespace

Result<> choose_first_offsets(IntakeState& state, const StoreAccess& store, const Options& options,
                              const Topic& topic, const OffsetRanges& ranges,
                              const std::stop_token& stop) {
  if (std::ssize(ranges) != ranges.rbegin()->first + 1)
    return cannot_read(options.in_topic, "a partition has no leader");
  GroupOffsets group = TRY(topic.group_offsets(ranges));
  std::erase_if(group.offsets,
                [&](const auto& one) { return one.second > ranges.at(one.first).end; });
  Offsets adopted;
  if (!group.offsets.empty()) {
    const std::optional<Offsets> own = TRY(adopt(std::move(group), store, options, ranges, stop));
    if (own) adopted = *own;
    if (!own) state.foreign_group = topic.group();
    log_info(fmt::format("the offsets of the group {} are {}", topic.group(),
                         own ? "this store's, and it goes on from them"
                             : "another store's, and are left alone"),
             {{"topic", options.in_topic}});
  }
  const std::string reset =
      given_setting(options.cluster, ClientRole::kConsumer, "auto.offset.reset").value_or("");
  const bool begins_at_end = reset == "latest" || reset == "largest" || reset == "end";
  for (const auto& [partition, range] : ranges) {
    const std::int64_t fresh = begins_at_end ? range.end : range.start;
    state.partitions[partition].next = adopted.contains(partition) ? adopted[partition] : fresh;
  }
  return {};
}

}  // namespace orderbase::kafka
