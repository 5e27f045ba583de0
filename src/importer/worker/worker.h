#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>

#include "base/result.h"
#include "importer/jobs/job_store.h"
#include "importer/plan/plan.h"
#include "store/store.h"

// This folder runs a job's tasks and writes their orders to the store.
//
// run_job() sends heartbeats on the caller's thread. Each leased task has a thread that reads and
// folds rows, and one write in flight on another. A crash loses the progress since the last
// heartbeat. Those orders are sent again, and their refs keep them from being stored twice.
namespace orderbase::importer {

struct WorkerOptions {
  std::string name;  // shown to operators
  std::size_t threads = 2;
  std::size_t shards = 1;
  std::uint64_t max_rejects = 100'000;  // rows, of the whole job
  std::chrono::milliseconds retry_for{30'000};
  std::chrono::milliseconds lease_term{5'000};
  // Finds orders that are stored under another buyer. Null if the store has no orders.
  RefSearch* stored_refs = nullptr;
  std::stop_token stop;
  std::function<void(const StoredJob&)> progress;  // called several times a second
};

// Returns the unfinished job of this plan, or else a new one, with `pace` applied.
Result<StoredJob> join_or_start_job(const Plan& plan, const JobStore& job_store,
                                    const PaceChange& pace);

// Works on the job, beside any other workers, until it is done or cancelled. After an error the job
// can be resumed, because its saved progress covers only durable orders.
Result<Job> run_job(const Job& job, const Plan& plan, const JobStore& job_store,
                    OrderWriter& writer, const WorkerOptions& options);

}  // namespace orderbase::importer
