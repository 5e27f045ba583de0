#pragma once

#include "base/result.h"
#include "workloads.h"

// Creates, each workload with orders of its own.
namespace orderbase::bench {

// Orders a second.
Result<Measurement> batches(const Subject& subject);
Result<Measurement> hot_creates(const Subject& subject);
Result<Measurement> spread_creates(const Subject& subject);
Result<Measurement> office_batches(const Subject& subject);
Result<Measurement> office_creates(const Subject& subject);

// Shares of the best rate over HTTP.
Result<Measurement> flood_of_batches(const Subject& subject);
Result<Measurement> flood_of_creates(const Subject& subject);
Result<Measurement> kafka_to_batches(const Subject& subject);

// The time from a kill among batches until the first order is served.
Result<Measurement> restart(const Subject& subject);

}  // namespace orderbase::bench
