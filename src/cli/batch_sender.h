#pragma once

#include <future>
#include <vector>

#include "base/result.h"
#include "store/store.h"

namespace orderbase::cli {

// Writes one batch while its caller prepares the next.
class BatchSender {
 public:
  using Outcomes = std::vector<Result<Outcome>>;

  // The writer must outlive the sender, whose destructor waits for the batch in flight.
  explicit BatchSender(OrderWriter& writer) : writer_(&writer) {}

  // Waits for the batch before, starts this one, and returns the outcomes of the one before: none
  // on the first call. An empty batch collects the last. An error is a failure of the store or the
  // connection, which says nothing against any order; `batch` is then not sent.
  Result<Outcomes> exchange(Batch batch);

 private:
  Result<Outcomes> collect();

  OrderWriter* writer_;
  std::future<BatchResult> in_flight_;
};

}  // namespace orderbase::cli
