#include "store/sharded/write/batch_refs.h"

#include <algorithm>
#include <chrono>

#include <fmt/core.h>

#include "base/log.h"
#include "base/threads.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

constexpr Timestamp kReceiptLifetimeMs = std::chrono::milliseconds(kBatchRefLifetime).count();
// Rows stay this much longer, because a claim is a little older than its receipt, and servers'
// clocks differ.
constexpr Timestamp kTrimMarginMs = Timestamp{60} * 60 * 1000;
// A claim is left alone for this long, so that batches that race for a ref let one of them commit.
constexpr std::uint64_t kClaimGraceMs = 250;
constexpr std::chrono::seconds kClaimDeadline(8);

struct BatchRefCell {
  enum : std::size_t { kRef, kUsedAt, kClaim, kClaimedFor, kRevokedClaim, kReceipt };
};

// Another shard's claim of a ref.
struct RivalClaim {
  std::uint64_t number = 0;
  Shard shard = 0;
  bool may_be_revoked = false;
};

// Returns a claim for each request: its own new one, or else that of another shard.
std::vector<RivalClaim> grant_claims(Transaction& transaction,
                                     std::span<const ClaimRequest> requests, Timestamp now) {
  std::set<std::string> refs;
  for (const ClaimRequest& request : requests) refs.insert(request.ref->name);
  BatchRefRows rows(transaction, refs, now);
  // A claim's number is its time on the database's clock, unless that would not rise.
  const auto time = static_cast<std::uint64_t>(transaction.now());
  std::vector<RivalClaim> claims;
  for (const ClaimRequest& request : requests) {
    const BatchRefRows::Record& record = rows.at(request.ref->name);
    if (record.claim == 0 || record.claimed_for == request.shard ||
        record.claim == request.claim->revoked) {
      BatchRefRows::Record& granted = rows.edit(request.ref->name);
      granted.claim = std::max(granted.claim + 1, time);
      granted.claimed_for = request.shard;
    }
    const bool is_fresh =
        record.claim + kClaimGraceMs > time && record.claim < time + kClaimGraceMs;
    claims.push_back({record.claim, record.claimed_for, !is_fresh});
  }
  if (!rows.has_edits()) return claims;
  rows.write();
  transaction.commit();
  return claims;
}

// Under the lock of the rival's shard, its batch has either committed or can be kept from doing so.
void find_receipt_or_revoke(const Shards& shards, const RivalClaim& rival, ClaimRequest& request,
                            Timestamp now) {
  const std::string& ref = request.ref->name;
  request.answer = shards.write(rival.shard % shards.size(), [&](Transaction& transaction) {
    BatchRefRows rows(transaction, {ref}, now);
    std::optional<BatchResult> answer = rows.repeat(*request.ref);
    if (answer || !rival.may_be_revoked) return answer;
    std::uint64_t& revoked = rows.edit(ref).revoked_claim;
    revoked = std::max(revoked, rival.number);
    rows.write();
    transaction.commit();
    return answer;
  });
  if (!request.answer && rival.may_be_revoked) request.claim->revoked = rival.number;
}

}  // namespace

BatchRefRows::BatchRefRows(Transaction& transaction, const std::set<std::string>& refs,
                           Timestamp now)
    : transaction_(&transaction), now_(now) {
  if (refs.empty()) return;
  Lookup lookup{&kBatchRefs};
  for (const std::string& ref : refs) {
    rows_.try_emplace(ref);
    lookup.keys.push_back({ref});
  }
  for (const Row& row : transaction.read(lookup)) {
    rows_.at(text_in(row[BatchRefCell::kRef])) = {
        {number_in(row[BatchRefCell::kClaim]), number_in(row[BatchRefCell::kClaimedFor]),
         number_in(row[BatchRefCell::kRevokedClaim]), text_in(row[BatchRefCell::kReceipt])},
        number_in(row[BatchRefCell::kUsedAt])};
  }
}

BatchRefRows::Record& BatchRefRows::edit(const std::string& ref) {
  Stored& stored = rows_.at(ref);
  stored.is_edited = true;
  return stored.record;
}

std::optional<BatchResult> BatchRefRows::repeat(const BatchRef& ref) const try {
  std::string_view fields = at(ref.name).receipt;
  if (fields.empty() || static_cast<Timestamp>(take_number(fields)) + kReceiptLifetimeMs < now_)
    return std::nullopt;
  const std::uint64_t fingerprint = take_number(fields);
  std::vector<OrderId> ids;
  while (!fields.empty()) ids.push_back(take_number(fields));
  return repeat_batch(ref, fingerprint, ids);
} catch (const MalformedBytes& damage) {
  return BatchResult(damaged(damage.what()));
}

void BatchRefRows::add_receipt(const BatchRef& ref, std::span<const Result<Outcome>> outcomes,
                               Timestamp now) {
  std::string& receipt = edit(ref.name).receipt;
  receipt = fmt::format("{}\t{}", now, ref.fingerprint);
  for (const Result<Outcome>& outcome : outcomes)
    receipt.append(1, '\t').append(std::to_string(outcome->id));
}

bool BatchRefRows::has_edits() const {
  return std::ranges::any_of(rows_, [](const auto& row) { return row.second.is_edited; });
}

void BatchRefRows::write() {
  for (const auto& [ref, stored] : rows_) {
    if (!stored.is_edited) continue;
    const Record& record = stored.record;
    const std::uint64_t used_at =
        std::max(stored.used_at.value_or(0), static_cast<std::uint64_t>(now_));
    if (stored.used_at) transaction_->erase(kBatchRefTimes, {*stored.used_at, ref});
    transaction_->put(kBatchRefTimes, {used_at, ref});
    transaction_->put(kBatchRefs, {ref, used_at, record.claim, record.claimed_for,
                                   record.revoked_claim, record.receipt});
  }
}

void claim_batch_refs(const Shards& shards, Shard home, std::span<ClaimRequest> requests,
                      Timestamp now) {
  const std::vector<RivalClaim> claims = shards.write(
      home, [&](Transaction& transaction) { return grant_claims(transaction, requests, now); });
  for (std::size_t i = 0; i < requests.size(); ++i) {
    ClaimRequest& request = requests[i];
    std::optional<SteadyClock::time_point>& first_tried = request.claim->first_tried;
    if (!first_tried) first_tried = SteadyClock::now();
    if (SteadyClock::now() - *first_tried > kClaimDeadline) {
      request.answer = BatchResult(Error{
          ErrorCode::kUnavailable, "other batches are being sent with this ref; try again", "ref"});
    } else if (claims[i].shard == request.shard) {
      request.claim->number = claims[i].number;
    } else if (const Result<> asked =
                   guarded<void>([&] { find_receipt_or_revoke(shards, claims[i], request, now); });
               !asked) {
      request.answer = BatchResult(Error{ErrorCode::kUnavailable, asked.error().message});
    }
  }
}

void trim_batch_refs(const Shards& shards, Timestamp now, const std::stop_token& stop) {
  constexpr std::size_t kRefsPerTrim = 1000;
  // The pause between two transactions lets the shard's writers take the lock.
  constexpr std::chrono::milliseconds kPause(20);
  const Timestamp before = now - kReceiptLifetimeMs - kTrimMarginMs;
  if (before <= 0) return;
  const Scan old{
      &kBatchRefTimes, {.to = excluding({static_cast<std::uint64_t>(before)})}, kRefsPerTrim};
  const auto has_none = [&old](Session& session) { return session.read(old).empty(); };
  const auto erase_some = [&old](Transaction& transaction) {
    for (const Row& row : transaction.read(old)) {
      transaction.erase(kBatchRefs, {row.back()});
      transaction.erase(kBatchRefTimes, row);
    }
    transaction.commit();
  };
  for (Shard shard = 0; shard < shards.size() && !stop.stop_requested(); ++shard) {
    while (!shards.read(shard, ReadMode::kLatest, has_none) && pause_for(kPause, stop))
      shards.write(shard, erase_some);
  }
}

std::jthread start_trimming_batch_refs(const Shards& shards, Clock clock) {
  return std::jthread([&shards, clock = std::move(clock)](const std::stop_token& stop) {
    while (pause_for(std::chrono::minutes(1), stop)) {
      const Result<> trimmed = guarded<void>([&] { trim_batch_refs(shards, clock(), stop); });
      if (!trimmed) log_warning("old batches' refs were not erased: " + trimmed.error().message);
    }
  });
}

}  // namespace orderbase::sharded
