#include <algorithm>
#include <map>
#include <string>

#include "counters/redis/operations.h"
#include "counters/redis/scripts.h"

namespace orderbase::counters::on_redis {
namespace {

using redis::Command;
using redis::Reply;
using redis::Resend;
using redis::Script;
using Changes = std::span<const CellChange>;

constexpr std::string_view kCheck = "check";
constexpr std::string_view kApply = "apply";

// Splits sorted changes into runs that have the same `part`.
template <typename Part>
std::vector<Changes> split_by(Changes changes, const Part& part) {
  std::vector<Changes> runs;
  for (auto first = changes.begin(); first != changes.end();) {
    const auto end = std::find_if(first, changes.end(), [&](const CellChange& change) {
      return part(change) != part(*first);
    });
    runs.emplace_back(first, end);
    first = end;
  }
  return runs;
}

BucketId bucket_id_of(const CellChange& change) {
  return bucket_id(change.tier, change.bucket);
}

std::string claim_of(const std::string& ref) {
  return '\0' + ref;
}

Result<bool> was_used(const Keyspace& space, const std::string& ref, Timestamp now) {
  const Reply used_at = TRY(space.client->run(
      Command("ZSCORE", space.group_of(ref).refs(), space.groups > 1 ? claim_of(ref) : ref)));
  return !used_at.is_nil() && used_at.number() >= live_refs_from(now);
}

Result<Outcome> outcome_of(const Result<Reply>& reply) {
  if (!reply) return reply.error();
  const std::string& word = (*reply)[0].text;
  if (word == "out of range") return counter_out_of_range((*reply)[1].text);
  return word == "repeated" ? Outcome::kRepeated : Outcome::kApplied;
}

// Runs one script for each key group that the request touches. Each group records the ref itself,
// so a retry applies only the parts that the first attempt did not.
class IncrementWrite {
 public:
  IncrementWrite(const Keyspace& space, const AddIncrements& write, Timestamp now, Changes changes)
      : space_(&space), ref_(write.ref.empty() ? "" : scoped_ref("", write.ref)), now_(now) {
    for (const Increment& one : write.increments) extents_[one.name].include(one.at.value_or(now));
    for (const Changes counter : split_by(changes, std::mem_fn(&CellChange::name)))
      groups_[space.number_of(counter.front().name)].push_back(counter);
    if (groups_.empty()) groups_.try_emplace(space.number_of(ref_));
  }

  Result<Outcome> run() const {
    const bool needs_claim = !ref_.empty() && space_->groups > 1;
    if (needs_claim || groups_.size() > 1) {
      if (needs_claim && TRY(claim(kCheck)) == Outcome::kRepeated) return Outcome::kRepeated;
      // Every group is checked first, so that a refusal comes before anything is written.
      const std::vector<Reply> checks = TRY(space_->client->run_all(commands(kCheck)));
      for (const Reply& check : checks) TRY(outcome_of(check));
      if (needs_claim && TRY(claim(kApply)) == Outcome::kRepeated) return Outcome::kRepeated;
    }
    return combine(space_->client->run_each(commands(kApply), Resend::kNever));
  }

 private:
  // Records in one group which request owns the ref. Otherwise a different request with the same
  // ref would be applied in the groups that have not seen it.
  Result<Outcome> claim(std::string_view mode) const {
    std::uint64_t holder = 0;
    for (const auto& [name, extent] : extents_) holder = hash_of(name, holder);
    const std::string claim = claim_of(ref_);
    Script script(kClaimScript);
    script.keys(space_->group_of(ref_).refs());
    script.arguments(mode, claim, claim + '\0' + std::to_string(holder), now_,
                     live_refs_from(now_));
    return outcome_of(space_->client->run(script.command()));
  }

  std::vector<Command> commands(std::string_view mode) const {
    std::vector<Command> commands;
    for (const auto& [number, counters] : groups_) {
      const KeyGroup group = space_->group(number);
      Script script(kAddScript);
      script.keys(group.refs(), group.names(Collection::kCounters));
      for (Tier tier = 0; tier < kAllTime; ++tier) script.keys(group.oldest(tier));
      script.arguments(mode, ref_, now_, live_refs_from(now_));
      for (const Changes counter : counters) add_counter(script, group, counter);
      commands.push_back(script.command());
    }
    return commands;
  }

  void add_counter(Script& script, const KeyGroup& group, Changes changes) const {
    const std::string_view name = changes.front().name;
    const std::vector<Changes> buckets = split_by(changes, bucket_id_of);
    script.keys(group.buckets(name), group.times(name));
    script.arguments(name, extents_.at(name).earliest, extents_.at(name).latest, buckets.size());
    for (const Changes cells : buckets) {
      script.keys(group.bucket(name, bucket_id_of(cells.front())));
      script.arguments(cells.front().tier, bucket_id_of(cells.front()), cells.size());
      for (const CellChange& cell : cells) script.arguments(cell.member, cell.by);
    }
  }

  static Result<Outcome> combine(const std::vector<Result<Reply>>& replies) {
    std::optional<Error> failure;
    bool any_applied = false;
    bool any_written = false;
    for (const Result<Reply>& reply : replies) {
      const Result<Outcome> outcome = outcome_of(reply);
      if (!outcome) failure = outcome.error();
      any_applied |= outcome && *outcome == Outcome::kApplied;
      any_written |= outcome || outcome.error().code == ErrorCode::kOutcomeUnknown;
    }
    if (!failure) return any_applied ? Outcome::kApplied : Outcome::kRepeated;
    if (!any_written) return *failure;
    return Error{ErrorCode::kOutcomeUnknown,
                 "some or all of the increments may have been counted, and sending them again with "
                 "their ref counts each once: " +
                     failure->message};
  }

  const Keyspace* space_;
  std::string ref_;
  Timestamp now_;
  std::map<std::string_view, Extent> extents_;
  std::map<std::size_t, std::vector<Changes>> groups_;  // each counter's changes, by its group
};

}  // namespace

Result<Outcome> apply(const Keyspace& space, const AddIncrements& write, Timestamp now) {
  const Result<std::vector<CellChange>> changes = net_changes(write.increments, now, space.floors);
  if (changes) return IncrementWrite(space, write, now, *changes).run();
  if (!write.ref.empty() && TRY(was_used(space, scoped_ref("", write.ref), now)))
    return Outcome::kRepeated;
  return changes.error();
}

}  // namespace orderbase::counters::on_redis
