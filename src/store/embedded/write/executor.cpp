#include "store/embedded/write/executor.h"

#include <algorithm>

#include "kv/failures.h"
#include "orders/command_json.h"
#include "orders/decide.h"
#include "store/embedded/keys.h"
#include "store/store.h"

namespace orderbase::embedded {
namespace {

// A command was parsed on another core, so it is not in this core's cache yet.
template <typename T>
void prefetch_object(const T& object) {
  constexpr std::size_t kCacheLine = 64;
  for (std::size_t offset = 0; offset < sizeof(T); offset += kCacheLine)
    __builtin_prefetch(reinterpret_cast<const char*>(&object) + offset, /*for writing*/ 1);
}

}  // namespace

Executor::Executor(LogWriter log, std::unique_ptr<Index> index, ReceiptTable receipts,
                   Settings settings)
    : log_(std::move(log)),
      index_(std::move(index)),
      receipts_(std::move(receipts)),
      settings_(std::move(settings)),
      accounts_(settings_.account_cache_bytes),
      memory_(log_.pending().cache()) {
  load_ref_filter();
}

BatchResult Executor::execute(PreparedBatch prepared) {
  const Position log_end = log_.pending().end();
  const std::size_t savepoint = index_->tables().savepoint();
  accounts_.set_savepoint();
  BatchResult result;
  try {
    result = execute_unless_repeated(prepared);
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
    accounts_.roll_back();
  }
  return result;
}

BatchResult Executor::execute_unless_repeated(PreparedBatch& prepared) {
  const Timestamp now = settings_.clock();
  std::optional<BatchRef>& ref = prepared.batch.ref;
  if (!ref || !prepared.batch.atomic) return execute_commands(prepared, now);
  if (const std::optional<Receipt> stored = receipts_.find(ref->name, now))
    return repeat_batch(*ref, stored->fingerprint, stored->ids);

  std::vector<Result<Outcome>> outcomes = TRY(execute_commands(prepared, now));
  Receipt receipt{ref->fingerprint, now, log_.pending().end()};
  receipt.ids.reserve(outcomes.size());
  for (const Result<Outcome>& outcome : outcomes) receipt.ids.push_back(outcome->id);
  receipts_.add(std::move(ref->name), std::move(receipt));
  return outcomes;
}

BatchResult Executor::execute_commands(PreparedBatch& prepared, Timestamp now) {
  Batch& batch = prepared.batch;
  const DecisionContext context{batch, settings_.lifecycle, *settings_.policy, now};
  std::vector<Result<Outcome>> outcomes;
  outcomes.reserve(batch.commands.size());
  for (std::size_t i = 0; i < batch.commands.size(); ++i) {
    if (i + 3 < batch.commands.size()) prefetch_object(batch.commands[i + 3]);
    prefetch(prepared, i + 2);
    prefetch_second_level(prepared, i + 1);
    Result<Outcome> outcome =
        execute_command(std::move(batch.commands[i]), prepared.per_command[i], context);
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
  const std::string& key = prepared.per_command[command].ref_key;
  __builtin_prefetch(prepared.per_command[command].known_items.data());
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

// Looks up one command's facts, and remembers what the next record must say about the stored one.
class Executor::CommandFacts final : public FactSource {
 public:
  CommandFacts(Executor& executor, PreparedCommand& prepared)
      : executor_(executor), prepared_(prepared) {}

  std::size_t find(OrderId id, std::optional<Order>& found) override {
    const StoreView view = executor_.pending();
    // A kept record is of this order, because a command names only one.
    if (const std::unique_ptr<Record> kept = std::move(prepared_.stored))
      return take(view.latest(std::move(*kept)), found);
    return take(prepared_.stored_id ? view.at(id) : view.find(id), found);
  }

  std::size_t find_by_ref(const RefKeyView& ref, std::optional<Order>& found) override {
    if (prepared_.stored_id) return find(*prepared_.stored_id, found);
    // The key is added before the order is known to be stored. An extra key costs only a lookup.
    if (!executor_.ref_filter_->test_and_add(prepared_.ref_key)) return 0;
    return take(executor_.pending().find_by_ref(ref.ref, ref.buyer, ref.seller), found);
  }

  Result<Decimal> available(const Guard& guard, const Order& /*order*/) override {
    return executor_.accounts_.available(executor_.pending(), guard.party, guard.symbol);
  }

  Record next_record(Order&& order, bool is_restored) {
    return {.order = std::move(order),
            .previous = position_,
            .version_before = version_,
            .is_restored = is_restored,
            .before = std::move(state_)};
  }

 private:
  std::size_t take(std::optional<Record>&& record, std::optional<Order>& found) {
    if (!record) return 0;
    position_ = record->position;
    version_ = record->order.version();
    state_ = PreviousState::of(record->order);
    const std::size_t bytes = record->weight();
    found = std::move(record->order);
    return bytes;
  }

  Executor& executor_;
  PreparedCommand& prepared_;
  std::optional<Position> position_;
  std::uint32_t version_ = 0;
  PreviousState state_;
};

Result<Outcome> Executor::execute_command(Command&& command, PreparedCommand& prepared,
                                          const DecisionContext& context) {
  if (batch_weight_ > settings_.max_batch_bytes) return too_many_large_orders();
  const bool is_restored = std::holds_alternative<RestoreOrder>(command);
  CommandFacts source(*this, prepared);
  Result<Decision> decision = decide_in_store(std::move(command), context, source, batch_weight_);
  if (!decision) return std::move(decision.error());
  Record record = source.next_record(std::move(decision->order), is_restored);
  if (decision->must_be_stored()) {
    log_.append(record, record.previous ? "" : std::string_view(prepared.known_items));
    index_->apply(record, prepared.ref_key);
    accounts_.apply(record);
  }
  Outcome outcome{decision->effect, record.order.id};
  if (context.batch.return_orders)
    outcome.order = std::make_shared<const Order>(std::move(record.order));
  return outcome;
}

std::unique_ptr<kv::WriteBatch> Executor::seal() {
  index_->set_end(log_.pending().end());
  group_weight_ = 0;
  commit_bytes_ = std::max(commit_bytes_, 3 * log_.unsealed_bytes());
  return receipts_.seal(log_.seal());
}

StoreView Executor::pending() const {
  return {log_.pending(), index_->tables().pending(), index_->settings().ref_seed};
}

std::shared_ptr<const StoreSnapshot> Executor::snapshot() {
  memory_.resize(index_->tables().memory_bytes() + accounts_.used_bytes() + commit_bytes_);
  commit_bytes_ -= commit_bytes_ / 16;  // decays slowly, since RocksDB's memtable keeps a copy
  return std::make_shared<const StoreSnapshot>(
      StoreSnapshot{log_.view(), index_->tables().view(), index_->settings().ref_seed, ref_filter_,
                    settings_.policy, index_->tables().retained_bytes()});
}

std::unique_ptr<Index> Executor::replace_index(std::unique_ptr<Index> index) {
  forget_balances();
  index_.swap(index);
  load_ref_filter();
  return index;
}

void Executor::follow() {
  log_.reload();
  index_->catch_up(log_.pending(), {},
                   [this](std::string_view key) { ref_filter_->test_and_add(key); });
  forget_balances();
}

void Executor::load_ref_filter() {
  ref_filter_.reset();  // frees its memory before the next is allocated
  ref_filter_ = std::make_shared<RefFilter>(settings_.ref_filter_bytes, index_->start_flush());
}

}  // namespace orderbase::embedded
