#include "importer/worker/import_batch.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "importer/fold/fold.h"
#include "importer/worker/backoff.h"
#include "orders/order_json.h"

namespace orderbase::importer {
namespace {

// These limits end a batch in which few rows make orders, so that progress is still saved often.
constexpr std::size_t kMaxBatchRejects = 500;
constexpr std::uint64_t kMaxBatchRows = 50'000;

// Estimates the size of the command's JSON.
std::size_t estimated_bytes(const Command& command) {
  constexpr std::size_t kBytesAnOrder = 256;
  constexpr std::size_t kBytesAnItem = 48;
  constexpr std::size_t kBytesALeg = 128;
  constexpr std::size_t kBytesATag = 32;
  if (const auto* restore = std::get_if<RestoreOrder>(&command))
    return json_size_bound(restore->order);
  const auto& order = std::get<CreateOrder>(command);
  const std::size_t items =
      order.items ? order.items->packed_bytes() + order.items->size() * kBytesAnItem : 0;
  return kBytesAnOrder + items + (order.detail ? order.detail->size() : 0) +
         (order.legs ? order.legs->size() * kBytesALeg : 0) +
         (order.tags ? order.tags->size() * kBytesATag : 0);
}

void add_to_totals(const Command& command, const Lifecycle& lifecycle, ImportCounts& counts) {
  const auto add = [&counts](const auto& order, const Decimal& settled) {
    counts.totals[order.symbol] += order.amount;
    counts.settled[order.symbol] += settled;
  };
  if (const auto* restore = std::get_if<RestoreOrder>(&command))
    return add(restore->order, restore->order.settled());
  const auto& order = std::get<CreateOrder>(command);
  add(order, settled_by(order, lifecycle));
}

bool was_stored_before(const Result<Outcome>& outcome) {
  return outcome ? outcome->effect == Effect::kUnchanged
                 : outcome.error().code == ErrorCode::kRefConflict;
}

}  // namespace

Decimal settled_by(const CreateOrder& order, const Lifecycle& lifecycle) {
  if (!order.status || *order.status == kRefundedStatus || !lifecycle.settles(*order.status))
    return {};
  return order.refunded ? order.amount - *order.refunded : order.amount;
}

ImportBatch::ImportBatch(const TaskContext& context, const FilePlan& file, std::uint64_t from,
                         TaskControl::BatchLimits batch_limits)
    : context_(&context),
      spec_(&file.spec),
      has_refs_per_buyer_(spec_->mapping.refs_per_buyer() ||
                          file.survey.orders.has_refs_per_buyer()),
      limits_(batch_limits),
      progress_{.to = from} {
  entries_.reserve(batch_limits.orders);
}

void ImportBatch::add(const RowSet& row_set) {
  const RowSetInfo origin{progress_.to++, row_set.rows.front().line(), row_set.rows.size()};
  progress_.counts.rows += origin.rows;
  if (row_set.action == RowSet::Action::kSkip) {
    progress_.counts.skipped += origin.rows;
  } else if (row_set.action == RowSet::Action::kReject) {
    reject(origin, row_set.reason);
  } else if (Result<Command> order = fold(row_set, *spec_, context_->job_start)) {
    bytes_ += estimated_bytes(*order);
    entries_.push_back({origin, *std::move(order), row_set.shares_ref});
  } else {
    reject(origin, order.error().message);
  }
}

bool ImportBatch::is_full() const {
  return orders() >= limits_.orders || progress_.counts.rejected > limits_.rejected_rows ||
         bytes_ >= limits_.bytes || progress_.rejects.size() >= kMaxBatchRejects ||
         progress_.counts.rows >= kMaxBatchRows;
}

Result<TaskProgress> ImportBatch::store(const std::stop_token& stop) && {
  const Mapping::Origin& status = spec_->mapping.origin(Field::kStatus);
  const bool status_is_assumed = !status.column && !status.is_constant;
  TRY(reject_those_of_other_buyers(stop));
  if (spec_->update && status_is_assumed) TRY(create_new_ones(stop));
  TRY(send_all(stop));
  std::ranges::sort(progress_.rejects, {}, &Reject::row_set);
  return std::move(progress_);
}

// The store identifies an order by its ref, buyer and seller. It would create a second order where
// only the buyer has changed, such as a guest whose email was filled in later.
Result<> ImportBatch::reject_those_of_other_buyers(const std::stop_token& stop) {
  if (context_->stored_refs == nullptr || has_refs_per_buyer_ || spec_->layout.is_export) return {};
  std::vector<RefKey> keys;
  keys.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    const auto& order = std::get<CreateOrder>(entry.order);
    keys.push_back({order.ref.value(), order.buyer, order.seller});
  }
  if (keys.empty()) return {};
  Result<std::vector<OtherBuyer>> others;
  for (Backoff backoff(context_->retry_for);
       !(others = context_->stored_refs->find_other_buyers(keys));) {
    if (!is_transient(others.error()) || !backoff.wait(stop)) return others.error();
  }
  for (const OtherBuyer& other : *others) {
    Entry& entry = entries_[other.key];
    if (entry.shares_ref) continue;
    entry.is_done = true;
    const std::string problem = fmt::format(
        "order {} has the ref {} and this seller, but the buyer {} in place of {}. If each buyer "
        "numbers its own orders, give --refs-per-buyer",
        other.id, excerpt(keys[other.key].ref), excerpt(other.buyer),
        excerpt(keys[other.key].buyer));
    reject(entry.origin, error_at(entry.origin.line, problem).message);
  }
  std::erase_if(entries_, [](const Entry& entry) { return entry.is_done; });
  return {};
}

// With --update, the default status applies only to new orders, since it must not settle a stored
// pending one. So the batch is sent as plain creates first, and those that exist are then updated
// without a status.
Result<> ImportBatch::create_new_ones(const std::stop_token& stop) {
  for (Entry& entry : entries_) std::get<CreateOrder>(entry.order).on_conflict = OnConflict::kError;
  TRY(send_all(stop));
  entries_ = std::exchange(to_update_, {});
  // A --status-when that marks the pending orders also shows that the others are paid.
  const auto is_set_by_status_when = [&](const CreateOrder& order) {
    return std::ranges::any_of(spec_->mapping.status_when(), [&](const auto& rule) {
      return rule.status == order.status || rule.status == spec_->statuses->find("pending");
    });
  };
  for (Entry& entry : entries_) {
    auto& order = std::get<CreateOrder>(entry.order);
    order.on_conflict = OnConflict::kUpdate;
    if (!is_set_by_status_when(order)) order.status.reset();
  }
  return {};
}

Result<> ImportBatch::send_all(const std::stop_token& stop) {
  for (Backoff backoff(context_->retry_for); !entries_.empty();) {
    const Result<> sent = send(entries_);
    std::erase_if(entries_, [](const Entry& entry) { return entry.is_done; });
    if (!sent && (!is_transient(sent.error()) || !backoff.wait(stop))) return sent.error();
  }
  return {};
}

Result<> ImportBatch::send(std::span<Entry> entries) {
  Batch batch;
  batch.commands.reserve(entries.size());
  for (const Entry& entry : entries) batch.commands.emplace_back(entry.order);
  const BatchResult outcomes = context_->writer->write_and_wait(std::move(batch));
  if (!outcomes && outcomes.error().code == ErrorCode::kTooLarge) {
    if (entries.size() == 1) return record_outcome(entries.front(), outcomes.error());
    TRY(send(entries.first(entries.size() / 2)));
    return send(entries.subspan(entries.size() / 2));
  }
  if (!outcomes) return outcomes.error();
  Result<> all;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (Result<> one = record_outcome(entries[i], (*outcomes)[i]); !one) all = std::move(one);
  }
  return all;
}

Result<> ImportBatch::record_outcome(Entry& entry, const Result<Outcome>& outcome) {
  if (!outcome && is_transient(outcome.error())) return outcome.error();
  entry.is_done = true;
  if (spec_->update && std::get<CreateOrder>(entry.order).on_conflict == OnConflict::kError &&
      was_stored_before(outcome)) {
    to_update_.push_back({entry.origin, std::move(entry.order)});
  } else if (outcome) {
    ImportCounts& counts = progress_.counts;
    counts.created += outcome->effect == Effect::kCreated ? 1 : 0;
    counts.exists += outcome->effect == Effect::kUnchanged ? 1 : 0;
    counts.updated += outcome->effect == Effect::kUpdated ? 1 : 0;
    add_to_totals(entry.order, spec_->statuses->lifecycle(), counts);
  } else {
    std::string reason = error_at(entry.origin.line, outcome.error().message).message;
    if (!spec_->update && !spec_->layout.is_export && was_stored_before(outcome))
      reason += ". If this file is newer, give --update";
    reject(entry.origin, std::move(reason));
  }
  return {};
}

void ImportBatch::reject(const RowSetInfo& origin, std::string reason) {
  progress_.counts.rejected += origin.rows;
  progress_.rejects.push_back({origin.row_set, std::move(reason)});
}

}  // namespace orderbase::importer
