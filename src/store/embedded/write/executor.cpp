#include "store/embedded/write/executor.h"

#include <algorithm>

#include "kv/failures.h"
#include "orders/command_json.h"
#include "orders/decide.h"
#include "store/embedded/keys.h"
#include "store/embedded/read/queries.h"
#include "store/facts.h"
#include "store/store.h"

namespace orderbase::embedded {
namespace {

constexpr std::size_t kMaxKnownBalances = 16'384;

// A command was parsed on another core, so it is not in this core's cache yet.
template <typename T>
void prefetch_object(const T& object) {
  constexpr std::size_t kCacheLine = 64;
  for (std::size_t offset = 0; offset < sizeof(T); offset += kCacheLine)
    __builtin_prefetch(reinterpret_cast<const char*>(&object) + offset, /*for writing*/ 1);
}

}  // namespace

Executor::Executor(LogWriter log, std::unique_ptr<Index> index, Settings settings)
    : log_(std::move(log)),
      index_(std::move(index)),
      settings_(std::move(settings)),
      memory_(log_.pending().cache()) {
  load_ref_filter();
}

BatchResult Executor::execute(PreparedBatch prepared) {
  const Position log_end = log_.pending().end();
  const std::size_t savepoint = index_->tables().savepoint();
  BatchResult result;
  try {
    result = execute_commands(std::move(prepared));
  } catch (const std::exception& failure) {
    result = kv::error_from(failure);
  }
  group_weight_ += std::exchange(batch_weight_, 0);
  if (!result && log_.pending().end() != log_end) {
    // The error must not name a rolled-back order, because another order will get its id.
    if (const auto id = result.error().order_id; id && sequence_of(*id) >= log_end)
      hide_unstored_id(result.error());
    log_.truncate(log_end);
    index_->tables().roll_back(savepoint);
    forget_balances();
  }
  return result;
}

BatchResult Executor::execute_commands(PreparedBatch prepared) {
  Batch& batch = prepared.batch;
  const Timestamp now = settings_.clock();
  std::vector<Result<Outcome>> outcomes;
  outcomes.reserve(batch.commands.size());
  for (std::size_t i = 0; i < batch.commands.size(); ++i) {
    if (i + 3 < batch.commands.size()) prefetch_object(batch.commands[i + 3]);
    prefetch(prepared, i + 2);
    prefetch_second_level(prepared, i + 1);
    Result<Outcome> outcome =
        execute_command(std::move(batch.commands[i]), prepared.per_command[i], now, batch);
    if (!outcome && batch.atomic) return in_batch(std::move(outcome.error()), i);
    outcomes.push_back(std::move(outcome));
  }
  return outcomes;
}

void Executor::prefetch(const PreparedBatch& prepared, std::size_t command) const {
  const CreateOrder* create = prepared.create_at(command);
  if (create == nullptr) return;
  const IndexMemtable& memtable = index_->tables().memtable();
  memtable.prefetch_bucket(Table::kParties, root_key(create->buyer));
  memtable.prefetch_bucket(Table::kParties, root_key(create->seller));
  if (create->detail) __builtin_prefetch(create->detail->data());
  const auto& [known_items, key, stored_id] = prepared.per_command[command];
  __builtin_prefetch(known_items.data());
  if (!create->ref) return;
  __builtin_prefetch(create->ref->data());
  ref_filter_->prefetch(key);
  memtable.prefetch_bucket(Table::kRefs, key);
  memtable.prefetch_bucket(Table::kRefGroups, std::string_view(key).substr(0, kRefPrefixBytes));
}

// Follows the pointers that prefetch() loaded one command earlier.
void Executor::prefetch_second_level(const PreparedBatch& prepared, std::size_t command) const {
  const CreateOrder* create = prepared.create_at(command);
  if (create == nullptr) return;
  const IndexMemtable& memtable = index_->tables().memtable();
  memtable.prefetch_key(Table::kParties, root_key(create->buyer));
  memtable.prefetch_key(Table::kParties, root_key(create->seller));
  const std::string_view seller = create->seller;
  log_.pending().dictionaries().sellers.prefetch({&seller, 1});
}

// Looks up one command's facts, and remembers where in the log its stored order is.
class Executor::CommandFacts final : public FactSource {
 public:
  CommandFacts(Executor& executor, const PreparedCommand& prepared)
      : executor_(executor), prepared_(prepared) {}

  std::optional<StoredOrder> find(OrderId id) override {
    return take(prepared_.stored_id ? executor_.pending().at(id) : executor_.pending().find(id));
  }

  std::optional<StoredOrder> find_by_ref(const FullRef& ref) override {
    if (prepared_.stored_id) return find(*prepared_.stored_id);
    // The key is added before the order is known to be stored. An extra key costs only a lookup.
    if (!executor_.ref_filter_->test_and_add(prepared_.ref_key)) return std::nullopt;
    return take(executor_.pending().find_by_ref(ref.ref, ref.buyer, ref.seller));
  }

  Funds funds_of(const GuardedAccounts& accounts) override {
    Funds funds{.buyer = executor_.balance_of(*accounts.buyer, *accounts.symbol)};
    if (accounts.seller != nullptr)
      funds.seller = executor_.balance_of(*accounts.seller, *accounts.symbol);
    return funds;
  }

  std::optional<Position> position() const { return position_; }

 private:
  std::optional<StoredOrder> take(std::optional<Record>&& record) {
    if (!record) return std::nullopt;
    position_ = record->position;
    const std::size_t bytes = record->weight();
    return StoredOrder{std::move(record->order), bytes};
  }

  Executor& executor_;
  const PreparedCommand& prepared_;
  std::optional<Position> position_;
};

Result<Outcome> Executor::execute_command(Command&& command, const PreparedCommand& prepared,
                                          Timestamp now, const Batch& batch) {
  if (batch_weight_ > settings_.max_batch_bytes) return too_many_large_orders();
  CommandFacts source(*this, prepared);
  Facts facts = TRY(gather_facts(command, batch, now, source, batch_weight_));
  const std::optional<Position> previous = source.position();
  const std::uint32_t version_before = facts.stored ? facts.stored->version() : 0;
  const bool is_restored = std::holds_alternative<RestoreOrder>(command);
  Result<Decision> decision = decide(std::move(command), std::move(facts), settings_.lifecycle);
  if (!decision) return std::move(decision.error());
  Record record{.order = std::move(decision->order),
                .previous = previous,
                .version_before = version_before,
                .is_restored = is_restored};
  if (decision->must_be_stored()) {
    log_.append(record, previous ? "" : std::string_view(prepared.known_items));
    index_->apply(record, prepared.ref_key);
    post_to_known_balances(record);
  }
  Outcome outcome{decision->effect, record.order.id};
  if (batch.return_orders) outcome.order = std::make_shared<const Order>(std::move(record.order));
  return outcome;
}

const Decimal& Executor::balance_of(const std::string& party, const std::string& symbol) {
  if (const auto known = balances_.find({party, symbol}); known != balances_.end())
    return known->second;
  if (balances_.size() == kMaxKnownBalances) forget_balances();
  return balances_.emplace(std::pair(party, symbol), read_balance(pending(), party, symbol))
      .first->second;
}

void Executor::post_to_known_balances(const Record& record) {
  if (balances_.empty()) return;
  const Order& order = record.order;
  const Decimal posted = record.posted();
  if (const auto buyer = balances_.find({order.buyer, order.symbol}); buyer != balances_.end()) {
    buyer->second -= posted;
  }
  if (const auto seller = balances_.find({order.seller, order.symbol}); seller != balances_.end()) {
    seller->second += posted;
  }
}

std::unique_ptr<kv::WriteBatch> Executor::seal() {
  index_->set_end(log_.pending().end());
  group_weight_ = 0;
  commit_bytes_ = std::max(commit_bytes_, 3 * log_.unsealed_bytes());
  return log_.seal();
}

StoreView Executor::pending() const {
  return {log_.pending(), index_->tables().pending(), index_->settings().ref_seed};
}

std::shared_ptr<const StoreSnapshot> Executor::snapshot() {
  memory_.resize(index_->tables().memory_bytes() + commit_bytes_);
  commit_bytes_ -= commit_bytes_ / 16;  // decays slowly, since RocksDB's memtable keeps a copy
  return std::make_shared<const StoreSnapshot>(StoreSnapshot{
      log_.view(), index_->tables().view(), index_->settings().ref_seed, ref_filter_});
}

std::unique_ptr<Index> Executor::replace_index(std::unique_ptr<Index> index) {
  forget_balances();
  index_.swap(index);
  load_ref_filter();
  return index;
}

void Executor::load_ref_filter() {
  ref_filter_.reset();  // frees its memory before the next is allocated
  ref_filter_ = std::make_shared<RefFilter>(settings_.ref_filter_bytes, index_->start_flush());
}

}  // namespace orderbase::embedded
