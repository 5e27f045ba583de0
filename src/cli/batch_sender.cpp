#include "cli/batch_sender.h"

#include <utility>

namespace orderbase::cli {
namespace {

bool is_store_failure(const Error& error) {
  return http_status_of(error.code) >= 500;
}

}  // namespace

Result<BatchSender::Outcomes> BatchSender::exchange(Batch batch) {
  Outcomes before = TRY(collect());
  if (!batch.commands.empty()) {
    // On a thread, because a client's write blocks.
    in_flight_ =
        std::async(std::launch::async, &OrderWriter::write_and_wait, writer_, std::move(batch));
  }
  return before;
}

Result<BatchSender::Outcomes> BatchSender::collect() {
  if (!in_flight_.valid()) return Outcomes();
  Outcomes outcomes = TRY(in_flight_.get());
  for (const Result<Outcome>& outcome : outcomes) {
    if (!outcome && is_store_failure(outcome.error())) return outcome.error();
  }
  return outcomes;
}

}  // namespace orderbase::cli
