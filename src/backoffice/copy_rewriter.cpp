#include "backoffice/copy_rewriter.h"

#include <chrono>
#include <utility>
#include <vector>

namespace orderbase::backoffice {

CopyRewriter::CopyRewriter(CopyFolder& folder, const Options& options, const CopyState& state)
    : folder_(folder) {
  Options smaller = options;
  smaller.memory_bytes /= 4;
  folder_.create_next(
      {.kept_from = state.kept_from, .offset = state.offset, .folding = state.folding});
  writer_.emplace(folder_.next_file(), smaller);
}

CopyRewriter::~CopyRewriter() {
  writer_.reset();
  folder_.remove_next();
}

bool CopyRewriter::advance(CopyWriter& copy, const std::stop_token& stop) {
  using std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kStepTime(250);  // for which new changes wait
  const steady_clock::time_point deadline = steady_clock::now() + kStepTime;
  do {
    std::vector<Order> orders = copy.orders_from(next_id_);
    if (orders.empty()) {
      writer_->take_over_from(copy.state());
      writer_.reset();
      return true;
    }
    next_id_ = orders.back().id + 1;
    writer_->apply({.orders = std::move(orders)});
  } while (steady_clock::now() < deadline);
  writer_->commit(0, stop);
  return false;
}

}  // namespace orderbase::backoffice
