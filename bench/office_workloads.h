#pragma once

#include "base/result.h"
#include "measurement.h"
#include "workloads.h"

// Those of the back office that no peer has a like of.
namespace orderbase::bench {

Result<Measurement> catch_up_rate(const Subject& subject);
Result<Measurement> copy_disk(const Subject& subject);
Result<Measurement> text_search(const Subject& subject);
Result<Measurement> price_search(const Subject& subject);
Result<Measurement> reads_beside_reports(const Subject& subject);
Result<Measurement> copy_lag(const Subject& subject);
// The same method, for a sharded store's relay.
Result<Measurement> relay_lag(const Subject& subject);

}  // namespace orderbase::bench
