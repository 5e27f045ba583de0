#include "store/sharded/tables/policy_table.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/threads.h"
#include "orders/policy_json.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

const Key kPolicyKey{"policy"};

}  // namespace

std::optional<PolicyRevision> read_policy_copy(Session& session) {
  const Rows rows = session.read(Lookup{&kRelay, {kPolicyKey}});
  if (rows.empty()) return std::nullopt;
  std::string_view text = text_in(rows.front()[1]);
  const std::optional<std::uint64_t> number = parse_unsigned(take_line(text));
  Result<Policy> policy = decode_policy(text);
  if (!policy && policy.error().code == ErrorCode::kUnsupported) throw Failure(policy.error());
  if (!number || !policy) return std::nullopt;
  return PolicyRevision{*number, std::make_shared<const Policy>(*std::move(policy))};
}

void write_policy_copy(Transaction& transaction, const PolicyRevision& revision) {
  const std::string text = std::to_string(revision.number) + '\n' + encode_policy(*revision.policy);
  transaction.put(kRelay, joined(kPolicyKey, {text}));
  transaction.head().policy_revision = revision.number;
}

PolicyTable::PolicyTable(const Shards& shards, Heads& heads)
    : shards_(&shards),
      heads_(&heads),
      newest_{0, std::make_shared<const Policy>()},
      older_(newest_) {}

PolicyRevision PolicyTable::in_force(Transaction& transaction) {
  return find_or_load(transaction.head().policy_revision, transaction);
}

PolicyRevision PolicyTable::last_seen() const {
  const std::scoped_lock lock(mutex_);
  return newest_;
}

PolicyRevision PolicyTable::read() {
  const LastChanges last = heads_->fetch();
  if (last.heads.empty()) throw Failure(*last.failure);
  return read_newest(last);
}

std::shared_ptr<const Policy> PolicyTable::commit(const PolicyChange& change, Timestamp now) {
  spread();
  return shards_->write(0, [&](Transaction& transaction) {
    const PolicyRevision before = in_force(transaction);
    // The time keeps a number from being used again after a restore.
    const PolicyRevision after{
        std::max(before.number + 1, static_cast<std::uint64_t>(transaction.now())),
        std::make_shared<const Policy>(or_throw(before.policy->with(change, now)))};
    write_policy_copy(transaction, after);
    transaction.commit();
    return after.policy;
  });
}

void PolicyTable::spread() {
  constexpr std::size_t kThreads = 8;
  const LastChanges last = heads_->fetch();
  if (last.heads.empty()) throw Failure(*last.failure);
  const PolicyRevision newest = read_newest(last);
  std::vector<Shard> behind;
  for (const auto& [shard, head] : last.heads) {
    if (head.policy_revision < newest.number) behind.push_back(shard);
  }
  const auto copy = [&newest](Transaction& transaction) {
    if (transaction.head().policy_revision >= newest.number) return;
    write_policy_copy(transaction, newest);
    transaction.commit();
  };
  if (!behind.empty()) {
    or_throw(in_parallel(behind.size(), kThreads, [&](std::size_t index) {
      return guarded<void>([&] { shards_->write(behind[index], copy); });
    }));
  }
  if (last.failure) throw Failure(*last.failure);
}

std::jthread PolicyTable::watch() {
  return std::jthread([this](const std::stop_token& stop) {
    while (pause_for(std::chrono::seconds(1), stop))
      static_cast<void>(guarded<void>([this] { spread(); }));
  });
}

PolicyRevision PolicyTable::read_newest(const LastChanges& last) {
  const auto newest = std::ranges::max_element(
      last.heads, {}, [](const auto& one) { return one.second.policy_revision; });
  const std::uint64_t number = newest->second.policy_revision;
  if (PolicyRevision seen = last_seen(); seen.number == number) return seen;
  return shards_->read(newest->first, ReadMode::kLatest,
                       [&](Session& session) { return find_or_load(number, session); });
}

// Outside a transaction, the copy may be newer than `number`.
PolicyRevision PolicyTable::find_or_load(std::uint64_t number, Session& session) {
  std::unique_lock lock(mutex_);
  if (newest_.number == number) return newest_;
  if (older_.number == number) return older_;
  lock.unlock();
  const std::optional<PolicyRevision> loaded =
      number == 0 ? PolicyRevision{0, std::make_shared<const Policy>()} : read_policy_copy(session);
  if (!loaded || loaded->number < number)
    throw MalformedBytes("a shard's copy of the rules cannot be read");
  lock.lock();
  older_ = loaded->number > newest_.number ? std::exchange(newest_, *loaded) : *loaded;
  return *loaded;
}

}  // namespace orderbase::sharded
