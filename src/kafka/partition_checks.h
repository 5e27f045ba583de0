#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kafka/progress.h"

// Compares how far partitions were read with what the brokers have, so that no loss goes unseen.
namespace orderbase::kafka {

class PartitionChecks {
 public:
  PartitionChecks(const Topic& topic, const Options& options) : topic_(topic), options_(options) {}

  // Finds the partitions that are no longer those that were read, and starts them over. Returns
  // whether there were any. The others get a new landmark.
  Result<bool> check_identity(Partitions& partitions, const Extents& extents, Timestamp now) const;
  // For a partition that is known to have been replaced.
  Result<> start_over(std::int32_t number, Partition& partition, const Extents& extents,
                      Timestamp now) const;
  // Stops each partition whose next message is gone, and lets those go on whose loss is accepted.
  void check_retention(Partitions& partitions, const Extents& extents, Timestamp now) const;
  // Carries out --kafka-rewind, unless that has been done.
  Result<> rewind(Progress& progress, const Extents& extents) const;

 private:
  void note_loss(Partition& partition, Loss loss) const;

  const Topic& topic_;
  const Options& options_;
};

// The latest loss that stops a partition, with the way to go on.
std::optional<std::string> stopping_loss(const Progress& progress);
// That, or else the latest loss if it is recent.
std::optional<std::string> alarming_loss(const Progress& progress);

}  // namespace orderbase::kafka
