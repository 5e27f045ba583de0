#pragma once

#include "base/result.h"
#include "workloads.h"

// Imports into the running server. They go unnoted by the referee, so they come after its checks.
namespace orderbase::bench {

// Orders a second, with the latencies of the reads that went on meanwhile.
Result<Measurement> live_import(const Subject& subject);
Result<Measurement> wide_import(const Subject& subject);
// The importer's peak memory, with ten times the stored orders in one file.
Result<Measurement> import_memory(const Subject& subject);

}  // namespace orderbase::bench
