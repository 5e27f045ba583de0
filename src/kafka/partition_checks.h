#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kafka/intake_state.h"

// Compares the saved offsets with what the brokers have, so that no message is lost unnoticed.
namespace orderbase::kafka {

// What the brokers say about partitions, as those were when the question was asked.
struct IdentityReport {
  OffsetRanges ranges;
  std::vector<std::int32_t> replaced;  // or truncated
  TimedOffsets timed_offsets;          // later ones, for the others
};

class PartitionChecks {
 public:
  PartitionChecks(const Topic& topic, const Options& options) : topic_(topic), options_(options) {}

  // Takes five round trips to the brokers. Safe from any thread.
  Result<IdentityReport> check_identity(const PartitionStates& partitions, Timestamp now) const;
  // Starts the replaced partitions over, and gives the others their new timed offsets. The
  // partitions may have been read further since the check.
  Result<> apply(const IdentityReport& report, PartitionStates& partitions, Timestamp now) const;
  // Resets a partition that is known to have been replaced, and records the loss.
  Result<> start_over(std::int32_t number, PartitionState& partition, const OffsetRanges& ranges,
                      Timestamp now) const;
  // Stops each partition whose next message is gone, and resumes those whose loss is accepted.
  void check_retention(PartitionStates& partitions, const OffsetRanges& ranges,
                       Timestamp now) const;
  // Carries out --kafka-rewind, unless that has been done.
  Result<> rewind(IntakeState& state, const OffsetRanges& ranges) const;

 private:
  void note_loss(PartitionState& partition, Loss loss) const;

  const Topic& topic_;
  const Options& options_;
};

// Describes the latest loss that stops a partition, and the flag that resumes it.
std::optional<std::string> stopping_loss(const IntakeState& state);
// The same, or else describes the latest loss if it is under an hour old.
std::optional<std::string> alarming_loss(const IntakeState& state);

}  // namespace orderbase::kafka
