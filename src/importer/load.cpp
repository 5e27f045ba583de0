#include "importer/load.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "importer/backoff.h"
#include "importer/plan/fold.h"
#include "orders/order_json.h"

namespace orderbase::importer {
namespace {

// These keep progress moving where few rows make orders.
constexpr std::size_t kMaxBatchRejects = 500;
constexpr std::uint64_t kMaxBatchRows = 50'000;

// About the size of its JSON.
std::size_t estimated_bytes(const Command& command) {
  constexpr std::size_t kBytesAnOrder = 256;
  constexpr std::size_t kBytesAnItem = 48;
  if (const auto* restore = std::get_if<RestoreOrder>(&command))
    return json_size_bound(restore->order);
  const auto& order = std::get<CreateOrder>(command);
  const std::size_t items =
      order.items ? order.items->packed_bytes() + order.items->size() * kBytesAnItem : 0;
  return kBytesAnOrder + items + (order.detail ? order.detail->size() : 0);
}

void add_to_totals(const Command& command, const Lifecycle& lifecycle, Tally& tally) {
  const auto add = [&tally](const auto& order, const Decimal& settled) {
    tally.totals[order.symbol] += order.amount;
    tally.settled[order.symbol] += settled;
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

Load::Load(const Workplace& workplace, const FilePlan& file, std::uint64_t from,
           Supervisor::Allowance allowance)
    : workplace_(&workplace),
      reading_(&file.reading),
      has_refs_per_buyer_(reading_->mapping.refs_per_buyer() ||
                          file.survey.orders.has_refs_per_buyer()),
      allowance_(allowance),
      advance_{.to = from} {
  entries_.reserve(allowance.orders);
}

void Load::add(const Candidate& candidate) {
  const Origin origin{advance_.to++, candidate.rows.front().line(), candidate.rows.size()};
  advance_.tally.rows += origin.rows;
  if (candidate.fate == Candidate::Fate::kSkipped) {
    advance_.tally.skipped += origin.rows;
  } else if (candidate.fate == Candidate::Fate::kRejected) {
    reject(origin, candidate.reason);
  } else if (Result<Command> order = fold(candidate, *reading_, workplace_->job_start)) {
    bytes_ += estimated_bytes(*order);
    entries_.push_back({origin, *std::move(order), candidate.shares_ref});
  } else {
    reject(origin, order.error().message);
  }
}

bool Load::is_full() const {
  return orders() >= allowance_.orders || advance_.tally.rejected > allowance_.rejected_rows ||
         bytes_ >= allowance_.bytes || advance_.rejects.size() >= kMaxBatchRejects ||
         advance_.tally.rows >= kMaxBatchRows;
}

Result<Advance> Load::store(const std::stop_token& stop) && {
  const Mapping::Origin& status = reading_->mapping.origin(Field::kStatus);
  const bool status_is_assumed = !status.column && !status.is_constant;
  TRY(reject_those_of_other_buyers(stop));
  if (reading_->update && status_is_assumed) TRY(create_new_ones(stop));
  TRY(send_all(stop));
  std::ranges::sort(advance_.rejects, {}, &Reject::candidate);
  return std::move(advance_);
}

// A store knows an order by its buyer too, so it would take such a one for a new order.
Result<> Load::reject_those_of_other_buyers(const std::stop_token& stop) {
  if (workplace_->stored_refs == nullptr || has_refs_per_buyer_ || reading_->layout.is_export)
    return {};
  std::vector<RefKey> keys;
  keys.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    const auto& order = std::get<CreateOrder>(entry.order);
    keys.push_back({order.ref.value(), order.buyer, order.seller});
  }
  if (keys.empty()) return {};
  Result<std::vector<OtherBuyer>> others;
  for (Backoff backoff(workplace_->retry_for);
       !(others = workplace_->stored_refs->find_other_buyers(keys));) {
    if (!is_transient(others.error()) || !backoff.wait(stop)) return others.error();
  }
  for (const OtherBuyer& other : *others) {
    Entry& entry = entries_[other.key];
    if (entry.shares_ref) continue;
    entry.is_settled = true;
    const std::string problem = fmt::format(
        "order {} has the ref {} and this seller, but the buyer {} in place of {}. If each buyer "
        "numbers its own orders, give --refs-per-buyer",
        other.id, excerpt(keys[other.key].ref), excerpt(other.buyer),
        excerpt(keys[other.key].buyer));
    reject(entry.origin, error_at(entry.origin.line, problem).message);
  }
  std::erase_if(entries_, [](const Entry& entry) { return entry.is_settled; });
  return {};
}

// A status that the file does not give is for new orders. It must not settle a pending one.
Result<> Load::create_new_ones(const std::stop_token& stop) {
  for (Entry& entry : entries_) std::get<CreateOrder>(entry.order).on_conflict = OnConflict::kError;
  TRY(send_all(stop));
  entries_ = std::exchange(to_mirror_, {});
  // Where a column tells which orders are unpaid, it tells that the others are paid.
  const auto is_told_by_a_test = [&](const CreateOrder& order) {
    return std::ranges::any_of(reading_->mapping.status_when(), [&](const auto& rule) {
      return rule.status == order.status || rule.status == reading_->statuses->find("pending");
    });
  };
  for (Entry& entry : entries_) {
    auto& order = std::get<CreateOrder>(entry.order);
    order.on_conflict = OnConflict::kUpdate;
    if (!is_told_by_a_test(order)) order.status.reset();
  }
  return {};
}

Result<> Load::send_all(const std::stop_token& stop) {
  for (Backoff backoff(workplace_->retry_for); !entries_.empty();) {
    const Result<> sent = send(entries_);
    std::erase_if(entries_, [](const Entry& entry) { return entry.is_settled; });
    if (!sent && (!is_transient(sent.error()) || !backoff.wait(stop))) return sent.error();
  }
  return {};
}

Result<> Load::send(std::span<Entry> entries) {
  Batch batch;
  batch.commands.reserve(entries.size());
  for (const Entry& entry : entries) batch.commands.emplace_back(entry.order);
  const BatchResult outcomes = workplace_->writer->write_and_wait(std::move(batch));
  if (!outcomes && outcomes.error().code == ErrorCode::kTooLarge) {
    if (entries.size() == 1) return settle(entries.front(), outcomes.error());
    TRY(send(entries.first(entries.size() / 2)));
    return send(entries.subspan(entries.size() / 2));
  }
  if (!outcomes) return outcomes.error();
  Result<> all;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (Result<> one = settle(entries[i], (*outcomes)[i]); !one) all = std::move(one);
  }
  return all;
}

Result<> Load::settle(Entry& entry, const Result<Outcome>& outcome) {
  if (!outcome && is_transient(outcome.error())) return outcome.error();
  entry.is_settled = true;
  if (reading_->update && std::get<CreateOrder>(entry.order).on_conflict == OnConflict::kError &&
      was_stored_before(outcome)) {
    to_mirror_.push_back({entry.origin, std::move(entry.order)});
  } else if (outcome) {
    Tally& tally = advance_.tally;
    tally.created += outcome->effect == Effect::kCreated ? 1 : 0;
    tally.exists += outcome->effect == Effect::kUnchanged ? 1 : 0;
    tally.updated += outcome->effect == Effect::kUpdated ? 1 : 0;
    add_to_totals(entry.order, reading_->statuses->lifecycle(), tally);
  } else {
    std::string reason = error_at(entry.origin.line, outcome.error().message).message;
    if (!reading_->update && !reading_->layout.is_export && was_stored_before(outcome))
      reason += ". If this file is newer, give --update";
    reject(entry.origin, std::move(reason));
  }
  return {};
}

void Load::reject(const Origin& origin, std::string reason) {
  advance_.tally.rejected += origin.rows;
  advance_.rejects.push_back({origin.candidate, std::move(reason)});
}

}  // namespace orderbase::importer
