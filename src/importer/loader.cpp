#include "importer/loader.h"

#include <algorithm>
#include <utility>

namespace orderbase::importer {
namespace {

// With one more order, and JSON's escapes, this still fits the smallest server's request limit.
constexpr std::size_t kMaxBatchBytes = std::size_t{1} << 20;

// About the size of its JSON. Not the rows' size: each `detail` repeats the columns' names.
std::size_t estimated_bytes(const CreateOrder& order) {
  constexpr std::size_t kBytesAnOrder = 256;
  constexpr std::size_t kBytesAnItem = 48;
  const std::size_t items =
      order.items ? order.items->packed_bytes() + order.items->size() * kBytesAnItem : 0;
  return kBytesAnOrder + items + (order.detail ? order.detail->size() : 0);
}

// Rows take several times the memory of their order, and a batch holds both.
std::size_t weight_of(const Rows& rows, const Result<CreateOrder>& order) {
  constexpr std::size_t kRowBytesAnOrderByte = 8;
  std::size_t row_bytes = 0;
  for (const Record& row : rows) row_bytes += row.memory_bytes();
  return std::max(row_bytes / kRowBytesAnOrderByte, order ? estimated_bytes(*order) : 0);
}

}  // namespace

Loader::Loader(OrderWriter& writer, std::size_t batch_orders, std::optional<RejectsFile> rejects,
               Progress progress)
    : batch_orders_(batch_orders),
      rejects_(std::move(rejects)),
      progress_(std::move(progress)),
      sender_(writer) {}

Result<> Loader::add(Rows rows, Result<CreateOrder> order) {
  batch_bytes_ += weight_of(rows, order);
  if (order) {
    unsent_.push_back({.rows = std::move(rows), .symbol = order->symbol, .amount = order->amount});
    batch_.commands.emplace_back(*std::move(order));
  } else {
    unsent_.push_back({.rows = std::move(rows), .rejection = order.error().message});
  }
  if (unsent_.size() >= batch_orders_ || batch_bytes_ >= kMaxBatchBytes) return send();
  return {};
}

Result<Summary> Loader::finish() && {
  while (!unsent_.empty() || !in_flight_.empty()) TRY(send());
  return std::move(summary_);
}

// Sends what has collected, and settles the batch before it.
Result<> Loader::send() {
  batch_bytes_ = 0;
  const BatchSender::Outcomes outcomes = TRY(sender_.exchange(std::exchange(batch_, {})));
  auto outcome = outcomes.begin();
  for (const Waiting& waiting : std::exchange(in_flight_, std::exchange(unsent_, {}))) {
    summary_.rows += waiting.rows.size();
    if (waiting.rejection) {
      reject(waiting.rows, *waiting.rejection);
    } else {
      settle(waiting, *outcome++);
    }
  }
  if (rejects_) TRY(rejects_->flush());
  if (progress_) progress_(summary_);
  return {};
}

void Loader::settle(const Waiting& waiting, const Result<Outcome>& outcome) {
  if (!outcome) {
    reject(waiting.rows, error_at(waiting.rows.front().line, outcome.error().message).message);
    return;
  }
  summary_.created += outcome->effect == Effect::kCreated ? 1 : 0;
  summary_.exists += outcome->effect == Effect::kUnchanged ? 1 : 0;
  summary_.updated += outcome->effect == Effect::kUpdated ? 1 : 0;
  summary_.totals[waiting.symbol] += waiting.amount;
}

void Loader::reject(const Rows& rows, const std::string& reason) {
  summary_.rejected += rows.size();
  if (summary_.first_reasons.size() < Summary::kMaxReasons) {
    summary_.first_reasons.push_back(reason);
  }
  if (rejects_) rejects_->add(rows, reason);
}

}  // namespace orderbase::importer
