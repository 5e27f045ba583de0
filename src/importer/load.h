#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.h"
#include "importer/plan/candidates.h"
#include "importer/task_runner.h"

namespace orderbase::importer {

// What the order settles if it is new.
Decimal settled_by(const CreateOrder& order, const Lifecycle& lifecycle);

// Consecutive candidates of a task, which are settled together.
class Load {
 public:
  // The workplace and the file must outlive it.
  Load(const Workplace& workplace, const FilePlan& file, std::uint64_t from,
       Supervisor::Allowance allowance);

  void add(const Candidate& candidate);
  void end_task() { advance_.is_last = true; }

  bool ends_task() const { return advance_.is_last; }
  std::uint64_t end() const { return advance_.to; }
  std::size_t orders() const { return entries_.size(); }
  bool is_full() const;

  // Retries what fails for a passing reason. That is safe: each order has a ref or an id.
  Result<Advance> store(const std::stop_token& stop) &&;

 private:
  struct Origin {
    std::uint64_t candidate;
    std::uint64_t line;
    std::uint64_t rows;
  };

  struct Entry {
    Origin origin;
    Command order;  // a create or a restore
    bool shares_ref = false;
    bool is_settled = false;
  };

  Result<> reject_those_of_other_buyers(const std::stop_token& stop);
  Result<> create_new_ones(const std::stop_token& stop);
  Result<> send_all(const std::stop_token& stop);
  Result<> send(std::span<Entry> entries);
  Result<> settle(Entry& entry, const Result<Outcome>& outcome);
  void reject(const Origin& origin, std::string reason);

  const Workplace* workplace_;
  const Reading* reading_;
  bool has_refs_per_buyer_;
  Supervisor::Allowance allowance_;
  Advance advance_;
  std::vector<Entry> entries_;
  std::vector<Entry> to_mirror_;
  std::size_t bytes_ = 0;
};

}  // namespace orderbase::importer
