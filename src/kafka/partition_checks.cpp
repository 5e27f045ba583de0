#include "kafka/partition_checks.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/log.h"

namespace orderbase::kafka {
namespace {

constexpr Timestamp kAlarmMs = 3'600'000;

// One that stops its partition comes before any that does not.
const Loss* gravest_loss(const Progress& progress) {
  const Loss* gravest = nullptr;
  for (const auto& [number, partition] : progress.partitions) {
    const std::optional<Loss>& loss = partition.loss;
    if (loss && (gravest == nullptr || std::tie(loss->stops, loss->found_at) >
                                           std::tie(gravest->stops, gravest->found_at)))
      gravest = &*loss;
  }
  return gravest;
}

std::string describe_loss(const Loss& loss) {
  if (!loss.stops) return loss.reason;
  return fmt::format("{}; to go on, start the server with --kafka-accept-loss {}", loss.reason,
                     format_time(loss.found_at));
}

}  // namespace

Result<bool> PartitionChecks::check_identity(Partitions& partitions, const Extents& extents,
                                             Timestamp now) const {
  Landmarks landmarks;
  Offsets times;
  for (const auto& [number, partition] : partitions) {
    landmarks[number] = partition.landmark;
    if (!extents.contains(number) || partition.landmark.offset == partition.next) continue;
    // The messages' own time, as those of a later topic may also be older than our clock's.
    times[number] = partition.latest_time > 0 ? std::min(partition.latest_time + 1, now) : now;
  }
  // The new landmarks count only if the old ones hold after they were taken.
  const Offsets offsets = TRY(topic_.offsets_at(times, extents));
  const std::vector<std::int32_t> marked = TRY(topic_.find_replaced(landmarks, extents));

  bool has_replaced = false;
  for (auto& [number, partition] : partitions) {
    const bool is_shorter = extents.contains(number) && extents.at(number).end < partition.next;
    if (is_shorter || std::ranges::count(marked, number) > 0) {
      TRY(start_over(number, partition, extents, now));
      has_replaced = true;
    } else if (offsets.contains(number) && offsets.at(number) > partition.landmark.offset) {
      partition.landmark = {times.at(number), std::min(offsets.at(number), partition.next)};
    }
  }
  return has_replaced;
}

Result<> PartitionChecks::start_over(std::int32_t number, Partition& partition,
                                     const Extents& extents, Timestamp now) const {
  // A partition that lost only its end, in an election say, still has messages that were decided.
  bool is_all_new = true;
  if (extents.contains(number)) {
    const Offsets newer = TRY(topic_.offsets_at({{number, partition.latest_time + 1}}, extents));
    is_all_new = newer.at(number) <= extents.at(number).start;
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

void PartitionChecks::check_retention(Partitions& partitions, const Extents& extents,
                                      Timestamp now) const {
  for (auto& [number, partition] : partitions) {
    if (!extents.contains(number)) continue;
    const std::int64_t start = extents.at(number).start;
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

Result<> PartitionChecks::rewind(Progress& progress, const Extents& extents) const {
  if (!options_.rewind || progress.rewound_to == options_.rewind) return {};
  Offsets times;
  for (const auto& [number, extent] : extents) times[number] = *options_.rewind;
  const Offsets offsets = TRY(topic_.offsets_at(times, extents));
  for (const auto& [number, offset] : offsets) {
    Partition& partition = progress.partitions[number];
    if (offset >= partition.next) continue;
    partition.next = offset;
    partition.last_offset.reset();
    partition.landmark.offset = std::min(partition.landmark.offset, offset);
  }
  progress.rewound_to = options_.rewind;
  return {};
}

void PartitionChecks::note_loss(Partition& partition, Loss loss) const {
  log_error(describe_loss(loss), {{"topic", options_.in_topic}});
  partition.loss = std::move(loss);
}

std::optional<std::string> stopping_loss(const Progress& progress) {
  const Loss* loss = gravest_loss(progress);
  if (loss == nullptr || !loss->stops) return std::nullopt;
  return describe_loss(*loss);
}

std::optional<std::string> alarming_loss(const Progress& progress) {
  const Loss* loss = gravest_loss(progress);
  if (loss == nullptr || (!loss->stops && progress.now - loss->found_at > kAlarmMs))
    return std::nullopt;
  return describe_loss(*loss);
}

}  // namespace orderbase::kafka
