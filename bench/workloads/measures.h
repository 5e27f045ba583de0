#pragma once

#include <cstdint>
#include <span>

#include "workloads/workloads.h"

// The functions that the tables in workloads.cpp refer to, grouped by their source files.
namespace orderbase::bench {

// reads.cpp: reads of the stored orders.

// Returns the read at `position`, given the ids of the stored orders.
Query mixed_read(std::span<const OrderId> ids, std::uint64_t position);

Result<Measurement> reads(const WorkloadContext& context);
// The rate of reads, as a share of the rate at which the server answers with a constant.
Result<Measurement> reads_to_constant(const WorkloadContext& context);

// The median times of queries about the large seller, and of the two reports.
Result<Measurement> filtered_total(const WorkloadContext& context);
Result<Measurement> deep_page(const WorkloadContext& context);
Result<Measurement> no_match(const WorkloadContext& context);
Result<Measurement> top_sellers(const WorkloadContext& context);
Result<Measurement> revenue_by_day(const WorkloadContext& context);

// writes.cpp: creates. Each workload has its own series of orders.

// Orders a second.
Result<Measurement> batches(const WorkloadContext& context);
Result<Measurement> hot_creates(const WorkloadContext& context);
Result<Measurement> spread_creates(const WorkloadContext& context);
Result<Measurement> backoffice_batches(const WorkloadContext& context);
Result<Measurement> backoffice_creates(const WorkloadContext& context);

// Shares of the best rate over HTTP.
Result<Measurement> overload_batches(const WorkloadContext& context);
Result<Measurement> overload_creates(const WorkloadContext& context);
Result<Measurement> kafka_to_batches(const WorkloadContext& context);

// The time from a kill among batches until the first order is served.
Result<Measurement> restart(const WorkloadContext& context);

// imports.cpp: imports into the running server. The checker does not learn of these orders, so they
// must run after the workloads that it checks.

// Orders a second, with the latencies of the reads that went on meanwhile.
Result<Measurement> live_import(const WorkloadContext& context);
Result<Measurement> wide_import(const WorkloadContext& context);
// The importer's peak memory, with ten times the stored orders in one file.
Result<Measurement> import_memory(const WorkloadContext& context);

// kafka.cpp

// Orders a second from a topic that holds two fifths as many orders as are stored.
Result<Measurement> drain_backlog(const WorkloadContext& context);
// The p99 from a create to its message, once all stored orders are published.
Result<Measurement> publishing_lag(const WorkloadContext& context);

// backoffice.cpp and searches.cpp: the back office's workloads that no peer has.

Result<Measurement> catch_up_rate(const WorkloadContext& context);
Result<Measurement> copy_disk(const WorkloadContext& context);
Result<Measurement> text_search(const WorkloadContext& context);
Result<Measurement> price_search(const WorkloadContext& context);
Result<Measurement> reads_beside_reports(const WorkloadContext& context);
Result<Measurement> copy_lag(const WorkloadContext& context);
// The same method, for a sharded store's relay.
Result<Measurement> relay_lag(const WorkloadContext& context);

}  // namespace orderbase::bench
