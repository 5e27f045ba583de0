#include "scale/dataset.h"

#include <algorithm>
#include <mutex>

#include <fmt/core.h>

#include "base/threads.h"
#include "system/host.h"
#include "system/process.h"

namespace orderbase::bench {
namespace {

constexpr std::size_t kSenders = 4;
constexpr std::uint64_t kCreatesPerUpdate = 100;
constexpr std::uint64_t kUpdateSeed = 11;

CreateOrder dataset_order(std::uint64_t index) {
  constexpr std::uint64_t kSymbols = 2'000;
  CreateOrder order = Orders::stored().at(index);
  if (index % 100 == 1) order.buyer = kLargeBuyer;
  if (index % 500 == 2) {
    order.buyer = kTrader;
    order.symbol = fmt::format("S{:04}", index / 500 % kSymbols);
  }
  // All orders of a batch share one on_conflict, and the updates need this one.
  order.on_conflict = OnConflict::kUpdate;
  order.updated_at = order.created_at;
  return order;
}

// The update also moves money, if the order was pending.
CreateOrder updated(CreateOrder order, Timestamp at) {
  order.updated_at = at;
  order.detail = fmt::format(R"({{"checked_at":{}}})", at);
  if (order.status.value_or("pending") == "pending") order.status = "paid";
  return order;
}

}  // namespace

Result<Dataset::Growth> Dataset::grow(client::Client& client, std::uint64_t size) {
  const auto started = std::chrono::steady_clock::now();
  std::mutex mutex;
  Growth growth;
  const std::uint64_t batches = (size - size_ + kBatchSize - 1) / kBatchSize;
  TRY(in_parallel(batches, kSenders, [&](std::size_t batch) -> Result<> {
    if (interrupted()) return failure("interrupted");
    const std::uint64_t first = size_ + batch * kBatchSize;
    const Seconds wait = TRY(send_batch(client, first, std::min(first + kBatchSize, size)));
    const std::scoped_lock lock(mutex);
    growth.longest_wait = std::max(growth.longest_wait, wait);
    return {};
  }));
  const Seconds elapsed = std::chrono::steady_clock::now() - started;
  growth.rate = static_cast<double>(size - std::exchange(size_, size)) / elapsed.count();
  return growth;
}

Result<Seconds> Dataset::send_batch(client::Client& client, std::uint64_t first,
                                    std::uint64_t end) {
  Batch batch;
  for (std::uint64_t index = first; index < end; ++index)
    count(std::get<CreateOrder>(batch.commands.emplace_back(dataset_order(index))));
  generator::Random random(kUpdateSeed, first);
  const Timestamp now = *dataset_order(end).created_at;
  for (std::uint64_t i = 0; i < (end - first) / kCreatesPerUpdate; ++i) {
    const std::uint64_t known = random.below(first / kKnownStride + 1);
    if (ids_[known] != 0)
      batch.commands.emplace_back(updated(dataset_order(known * kKnownStride), now));
  }

  const auto sent_at = std::chrono::steady_clock::now();
  const std::vector<Result<Outcome>> outcomes = TRY(client.write_and_wait(std::move(batch)));
  const Seconds wait = std::chrono::steady_clock::now() - sent_at;
  for (std::uint64_t index = first; const Result<Outcome>& outcome : outcomes) {
    if (!outcome) return outcome.error();
    if ((outcome->effect == Effect::kCreated) != (index < end))
      return failure("a new order was taken for an old one, or an old one for new");
    if (index < end && index % kKnownStride == 0) ids_[index / kKnownStride] = outcome->id;
    ++index;
  }
  return wait;
}

Orders Dataset::take_for_import(std::uint64_t orders) {
  const Orders next = Orders::stored().from(size_);
  for (std::uint64_t index = 0; index < orders; ++index) count(next.at(index));
  size_ += orders;
  return next;
}

void Dataset::count(const CreateOrder& order) {
  static const std::string large_seller = Orders::large_seller();
  if (order.seller == large_seller) ++large_sellers_orders_;
  if (order.buyer == kLargeBuyer) ++large_buyers_orders_;
}

Dataset::Known Dataset::any_order(generator::Random& random) const {
  while (true) {
    const std::uint64_t known = random.below(size_ / kKnownStride);
    if (const OrderId id = ids_[known]; id != 0) return {id, dataset_order(known * kKnownStride)};
  }
}

}  // namespace orderbase::bench
