#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>

#include "base/result.h"
#include "importer/jobs/job_book.h"
#include "importer/plan/plan.h"
#include "store/store.h"

namespace orderbase::importer {

struct WorkOptions {
  std::string name;  // for operators
  std::size_t threads = 2;
  std::size_t shards = 1;
  std::uint64_t max_rejects = 100'000;  // rows, of the whole job
  std::chrono::milliseconds retry_for{30'000};
  std::chrono::milliseconds lease_term{5'000};
  // To refuse an order that is stored under another buyer. Null if the store has no orders.
  RefSearch* stored_refs = nullptr;
  std::stop_token stop;
  std::function<void(const StoredJob&)> progress;  // called several times a second
};

// The unfinished job of this plan, or else a new one, with `pace` applied.
Result<StoredJob> enlist(const Plan& plan, const JobBook& book, const PaceChange& pace);

// Works on the job, beside any other workers, until it is done or cancelled. After an error the job
// can be taken up again: it has all progress up to a moment at which its orders were durable.
Result<Job> work_on(const Job& job, const Plan& plan, const JobBook& book, OrderWriter& writer,
                    const WorkOptions& options);

}  // namespace orderbase::importer
