#include "kafka/partition_checks.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/log.h"

namespace orderbase::kafka {
namespace {

constexpr Timestamp kAlarmMs = 3'600'000;

// Returns the latest loss that stops a partition, or else the latest of any kind.
const Loss* worst_loss(const IntakeState& state) {
  const Loss* worst = nullptr;
  for (const auto& [number, partition] : state.partitions) {
    const std::optional<Loss>& loss = partition.loss;
    if (loss && (worst == nullptr ||
                 std::tie(loss->stops, loss->found_at) > std::tie(worst->stops, worst->found_at)))
      worst = &*loss;
  }
  return worst;
}

std::string describe_loss(const Loss& loss) {
  if (!loss.stops) return loss.reason;
  return fmt::format("{}; to go on, start the server with --kafka-accept-loss {}", loss.reason,
                     format_time(loss.found_at));
}

}  // namespace

Result<IdentityReport> PartitionChecks::check_identity(const PartitionStates& partitions,
                                                       Timestamp now) const {
  const OffsetRanges ranges = TRY(topic_.ranges());
  TimedOffsets timed_offsets;
  Offsets times;
  for (const auto& [number, partition] : partitions) {
    timed_offsets[number] = partition.timed_offset;
    if (!ranges.contains(number) || partition.timed_offset.offset == partition.next) continue;
    // This uses the messages' own time, since those of a new topic may be older than our clock too.
    times[number] = partition.latest_time > 0 ? std::min(partition.latest_time + 1, now) : now;
  }
  // The new offsets are fetched before the old are checked, or they could be a new topic's.
  const Offsets offsets = TRY(topic_.offsets_at(times, ranges));
  const std::vector<std::int32_t> replaced = TRY(topic_.find_replaced(timed_offsets, ranges));

  IdentityReport report{ranges};
  for (const auto& [number, partition] : partitions) {
    const bool is_shorter = ranges.contains(number) && ranges.at(number).end < partition.next;
    if (is_shorter || std::ranges::count(replaced, number) > 0) {
      report.replaced.push_back(number);
    } else if (offsets.contains(number) && offsets.at(number) > partition.timed_offset.offset) {
      report.timed_offsets[number] = {times.at(number),
                                      std::min(offsets.at(number), partition.next)};
    }
  }
  return report;
}

Result<> PartitionChecks::apply(const IdentityReport& report, PartitionStates& partitions,
                                Timestamp now) const {
  for (const auto& [number, timed_offset] : report.timed_offsets)
    partitions.at(number).timed_offset = timed_offset;
  for (const std::int32_t number : report.replaced)
    TRY(start_over(number, partitions.at(number), report.ranges, now));
  return {};
}

Result<> PartitionChecks::start_over(std::int32_t number, PartitionState& partition,
                                     const OffsetRanges& ranges, Timestamp now) const {
  // A partition that lost only its end, as in a leader election, still has decided messages.
  bool is_all_new = true;
  if (ranges.contains(number)) {
    const Offsets newer = TRY(topic_.offsets_at({{number, partition.latest_time + 1}}, ranges));
    is_all_new = newer.at(number) <= ranges.at(number).start;
  }
  const std::int64_t next = partition.next;
  const bool was_stopped = partition.is_stopped();
  partition = {.owner = partition.owner};
  const char* const what_now =
      is_all_new ? "was made again, so it is read from its start; any message that the old one had"
                 : "was cut short or replaced, and must be read from its start, though it may have "
                   "messages that were decided before; any message that it had";
  note_loss(partition,
            {now, fmt::format("partition {} {} from offset {} on is lost", number, what_now, next),
             was_stopped || !is_all_new});
  return {};
}

void PartitionChecks::check_retention(PartitionStates& partitions, const OffsetRanges& ranges,
                                      Timestamp now) const {
  for (auto& [number, partition] : partitions) {
    if (!ranges.contains(number)) continue;
    const std::int64_t start = ranges.at(number).start;
    if (partition.is_stopped() && partition.loss->found_at <= options_.accept_loss) {
      log_warning(fmt::format("a loss is accepted, and partition {} goes on from offset {}", number,
                              std::max(partition.next, start)),
                  {{"topic", options_.in_topic}});
      partition.next = std::max(partition.next, start);
      partition.refused.erase(partition.refused.begin(), partition.refused.lower_bound(start));
      partition.loss.reset();
    } else if (!partition.is_stopped() && partition.next < start) {
      note_loss(partition, {now,
                            fmt::format("Kafka has removed offsets {} to {} of partition {} before "
                                        "they were stored",
                                        partition.next, start - 1, number),
                            /*stops=*/true});
    }
  }
}

Result<> PartitionChecks::rewind(IntakeState& state, const OffsetRanges& ranges) const {
  if (!options_.rewind || state.rewound_to == options_.rewind) return {};
  Offsets times;
  for (const auto& [number, range] : ranges) times[number] = *options_.rewind;
  const Offsets offsets = TRY(topic_.offsets_at(times, ranges));
  for (const auto& [number, offset] : offsets) {
    PartitionState& partition = state.partitions[number];
    if (offset >= partition.next) continue;
    partition.next = offset;
    partition.last_offset.reset();
    partition.timed_offset.offset = std::min(partition.timed_offset.offset, offset);
  }
  state.rewound_to = options_.rewind;
  return {};
}

void PartitionChecks::note_loss(PartitionState& partition, Loss loss) const {
  log_error(describe_loss(loss), {{"topic", options_.in_topic}});
  partition.loss = std::move(loss);
}

std::optional<std::string> stopping_loss(const IntakeState& state) {
  const Loss* loss = worst_loss(state);
  if (loss == nullptr || !loss->stops) return std::nullopt;
  return describe_loss(*loss);
}

std::optional<std::string> alarming_loss(const IntakeState& state) {
  const Loss* loss = worst_loss(state);
  if (loss == nullptr || (!loss->stops && state.now - loss->found_at > kAlarmMs))
    return std::nullopt;
  return describe_loss(*loss);
}

}  // namespace orderbase::kafka
