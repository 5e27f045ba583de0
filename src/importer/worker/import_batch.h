#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.h"
#include "importer/fold/row_set.h"
#include "importer/worker/task_runner.h"

namespace orderbase::importer {

// Returns the amount that the order settles if it is new.
Decimal settled_by(const CreateOrder& order, const Lifecycle& lifecycle);

// Consecutive row sets of a task, which are written and reported together.
class ImportBatch {
 public:
  // The context and the file must outlive the batch.
  ImportBatch(const TaskContext& context, const FilePlan& file, std::uint64_t from,
              TaskControl::BatchLimits batch_limits);

  void add(const RowSet& row_set);
  void end_task() { progress_.is_last = true; }

  bool ends_task() const { return progress_.is_last; }
  std::uint64_t end() const { return progress_.to; }
  std::size_t orders() const { return entries_.size(); }
  bool is_full() const;

  // Writes the orders and retries transient errors. A retry is safe, because each order has a ref
  // or an id.
  Result<TaskProgress> store(const std::stop_token& stop) &&;

 private:
  struct RowSetInfo {
    std::uint64_t row_set;
    std::uint64_t line;
    std::uint64_t rows;
  };

  struct Entry {
    RowSetInfo origin;
    Command order;  // a create or a restore
    bool shares_ref = false;
    bool is_done = false;
  };

  Result<> reject_those_of_other_buyers(const std::stop_token& stop);
  Result<> create_new_ones(const std::stop_token& stop);
  Result<> send_all(const std::stop_token& stop);
  Result<> send(std::span<Entry> entries);
  Result<> record_outcome(Entry& entry, const Result<Outcome>& outcome);
  void reject(const RowSetInfo& origin, std::string reason);

  const TaskContext* context_;
  const ReadSpec* spec_;
  bool has_refs_per_buyer_;
  TaskControl::BatchLimits limits_;
  TaskProgress progress_;
  std::vector<Entry> entries_;
  std::vector<Entry> to_update_;
  std::size_t bytes_ = 0;
};

}  // namespace orderbase::importer
