#pragma once

#include <cstdint>
#include <span>

#include "base/result.h"
#include "workloads.h"

// Reads of the stored orders.
namespace orderbase::bench {

// One of a series of reads, given the ids of the stored orders.
Query mixed_read(std::span<const OrderId> ids, std::uint64_t position);

Result<Measurement> reads(const Subject& subject);
// Their rate, as a share of the server's when it answers with a constant.
Result<Measurement> reads_to_constant(const Subject& subject);

// The median times of queries about the large seller, and of the two reports.
Result<Measurement> filtered_total(const Subject& subject);
Result<Measurement> deep_page(const Subject& subject);
Result<Measurement> no_match(const Subject& subject);
Result<Measurement> top_sellers(const Subject& subject);
Result<Measurement> revenue_by_day(const Subject& subject);

}  // namespace orderbase::bench
