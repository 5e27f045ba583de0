#include "orders/policy_json.h"
#include "store/sharded/tables/due_orders.h"
#include "store/sharded/tables/policy_table.h"
#include "store/sharded/tables/tables.h"
#include "store/sharded/verify/verify.h"

namespace orderbase::sharded {
namespace {

// A time that is too early only costs the sweep a read, so it is no difference.
void check_next_due(CheckContext& context, Shard shard) {
  const std::uint64_t missed = context.shards.write(shard, [&](Transaction& transaction) {
    const std::uint64_t first = read_next_due(transaction);
    std::uint64_t& stored = transaction.head().next_due;
    if (first == 0 || (stored != 0 && stored <= first)) return std::uint64_t{0};
    stored = first;
    if (context.repairs) transaction.commit();
    return first;
  });
  if (missed == 0) return;
  context.note(kDue, {missed}, "is earlier than its shard's head says", context.repairs);
}

std::optional<PolicyRevision> newest_readable_policy(const Shards& shards) {
  std::optional<PolicyRevision> newest;
  for (Shard shard = 0; shard < shards.size(); ++shard) {
    std::optional<PolicyRevision> copy = shards.read(shard, ReadMode::kLatest, read_policy_copy);
    if (copy && (!newest || copy->number > newest->number)) newest = std::move(copy);
  }
  return newest;
}

void check_policy_copy(CheckContext& context, Shard shard) {
  const Shards& shards = context.shards;
  const bool is_whole = shards.write(shard, [](Transaction& transaction) {
    const std::optional<PolicyRevision> copy = read_policy_copy(transaction);
    return (copy ? copy->number : 0) == transaction.head().policy_revision;
  });
  if (is_whole) return;
  const std::optional<PolicyRevision> other =
      context.repairs ? newest_readable_policy(shards) : std::nullopt;
  const bool is_repaired = other && shards.write(shard, [&other](Transaction& transaction) {
    if (transaction.head().policy_revision > other->number) return false;
    write_policy_copy(transaction, *other);
    transaction.commit();
    return true;
  });
  context.note(kRelay, {"policy"}, "is damaged in shard " + std::to_string(shard), is_repaired);
}

// Either copy may be the wrong one, so this is not repaired. The next change replaces them all.
void compare_policy_copies(CheckContext& context, Shard shard) {
  const auto first = context.shards.read(0, ReadMode::kLatest, read_policy_copy);
  const auto own = context.shards.read(shard, ReadMode::kLatest, read_policy_copy);
  if (!first || !own || first->number != own->number ||
      encode_policy(*first->policy) == encode_policy(*own->policy))
    return;
  context.note(kRelay, {"policy"},
               "differs between shards 0 and " + std::to_string(shard) +
                   "; set the rules and the closed books again",
               /*is_repaired=*/false);
}

}  // namespace

ResumeKey check_head(CheckContext& context, Shard shard, const Key& /*after*/) {
  if (context.party) return std::nullopt;
  check_next_due(context, shard);
  check_policy_copy(context, shard);
  if (shard > 0) compare_policy_copies(context, shard);
  return std::nullopt;
}

}  // namespace orderbase::sharded
