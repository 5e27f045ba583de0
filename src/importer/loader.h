#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "importer/batch_sender.h"
#include "importer/groups.h"
#include "importer/rejects.h"
#include "importer/summary.h"

namespace orderbase::importer {

// Writes orders in batches, and accounts for every row that it is given as stored, rejected or
// skipped.
class Loader {
 public:
  Loader(OrderWriter& writer, std::size_t batch_orders, std::optional<RejectsFile> rejects,
         Progress progress);

  // Takes rows with the order that they make, or the reason why they make none. An error is a
  // failure of the store or of the rejects file.
  Result<> add(Rows rows, Result<CreateOrder> order);

  void skip(std::size_t rows) {
    summary_.rows += rows;
    summary_.skipped += rows;
  }

  // Waits until everything has been written.
  Result<Summary> finish() &&;

 private:
  // Rows that wait for their batch's answer. Those already rejected wait too, to keep their order.
  struct Waiting {
    Rows rows;
    std::optional<std::string> rejection;
    std::string symbol;
    Decimal amount;
  };

  Result<> send();
  void settle(const Waiting& waiting, const Result<Outcome>& outcome);
  void reject(const Rows& rows, const std::string& reason);

  std::size_t batch_orders_;
  std::optional<RejectsFile> rejects_;
  Progress progress_;
  Summary summary_;

  Batch batch_;
  std::size_t batch_bytes_ = 0;
  std::vector<Waiting> unsent_;
  std::vector<Waiting> in_flight_;
  BatchSender sender_;
};

}  // namespace orderbase::importer
