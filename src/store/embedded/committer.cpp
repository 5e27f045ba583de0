#include "store/embedded/committer.h"

#include <algorithm>

#include "kv/failures.h"
#include "orders/command_json.h"
#include "orders/decide.h"
#include "store/embedded/keys.h"
#include "store/embedded/ledger.h"
#include "store/refusals.h"

namespace orderbase::embedded {
namespace {

constexpr std::size_t kMaxKnownBalances = 16'384;

// Another core has written it.
template <typename T>
void prefetch_object(const T& object) {
  constexpr std::size_t kCacheLine = 64;
  for (std::size_t offset = 0; offset < sizeof(T); offset += kCacheLine)
    __builtin_prefetch(reinterpret_cast<const char*>(&object) + offset, /*for writing*/ 1);
}

}  // namespace

Committer::Committer(LogWriter log, std::unique_ptr<Index> index, Settings settings)
    : log_(std::move(log)),
      index_(std::move(index)),
      settings_(std::move(settings)),
      memory_(log_.pending().cache()) {
  load_ref_filter();
}

BatchResult Committer::execute(PreparedBatch prepared) {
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
    // The id of an order that is rolled back will go to another.
    if (const auto id = result.error().order_id; id && sequence_of(*id) >= log_end)
      disown_new_id(result.error());
    log_.truncate(log_end);
    index_->tables().roll_back(savepoint);
    forget_balances();
  }
  return result;
}

BatchResult Committer::execute_commands(PreparedBatch prepared) {
  Batch& batch = prepared.batch;
  const Timestamp now = settings_.clock();
  std::vector<Result<Outcome>> outcomes;
  outcomes.reserve(batch.commands.size());
  for (std::size_t i = 0; i < batch.commands.size(); ++i) {
    if (i + 3 < batch.commands.size()) prefetch_object(batch.commands[i + 3]);
    anticipate(prepared, i + 2);
    anticipate_closely(prepared, i + 1);
    Result<Outcome> outcome =
        execute_command(std::move(batch.commands[i]), prepared.groundwork[i], now, batch);
    if (!outcome && batch.atomic) return in_batch(std::move(outcome.error()), i);
    outcomes.push_back(std::move(outcome));
  }
  return outcomes;
}

void Committer::anticipate(const PreparedBatch& prepared, std::size_t command) const {
  const CreateOrder* create = prepared.create_at(command);
  if (create == nullptr) return;
  const Tail& tail = index_->tables().tail();
  tail.prefetch_bucket(Table::kParties, root_key(create->buyer));
  tail.prefetch_bucket(Table::kParties, root_key(create->seller));
  if (create->detail) __builtin_prefetch(create->detail->data());
  const auto& [known_items, key, subject] = prepared.groundwork[command];
  __builtin_prefetch(known_items.data());
  if (!create->ref) return;
  __builtin_prefetch(create->ref->data());
  ref_filter_->prefetch(key);
  tail.prefetch_bucket(Table::kRefs, key);
  tail.prefetch_bucket(Table::kRefGroups, std::string_view(key).substr(0, kRefPrefixBytes));
}

// What the memory that anticipate() fetched leads to.
void Committer::anticipate_closely(const PreparedBatch& prepared, std::size_t command) const {
  const CreateOrder* create = prepared.create_at(command);
  if (create == nullptr) return;
  const Tail& tail = index_->tables().tail();
  tail.prefetch_key(Table::kParties, root_key(create->buyer));
  tail.prefetch_key(Table::kParties, root_key(create->seller));
  const std::string_view seller = create->seller;
  log_.pending().vocabulary().sellers.prefetch({&seller, 1});
}

std::optional<Record> Committer::find_subject(const Command& command,
                                              const PreparedBatch::Groundwork& groundwork) {
  if (groundwork.subject) return pending().at(*groundwork.subject);
  const auto find_by_ref = [&](const auto& order) -> std::optional<Record> {
    // Added before it is known to be stored: a key too many costs only a lookup.
    if (!order.ref || !ref_filter_->test_and_add(groundwork.ref_key)) return std::nullopt;
    return pending().find_by_ref(*order.ref, order.buyer, order.seller);
  };
  if (const auto* create = std::get_if<CreateOrder>(&command)) return find_by_ref(*create);
  std::optional<Record> holder = pending().find(id_in(command).value());
  const auto* restore = std::get_if<RestoreOrder>(&command);
  return holder || restore == nullptr ? std::move(holder) : find_by_ref(restore->order);
}

Result<Outcome> Committer::execute_command(Command&& command,
                                           const PreparedBatch::Groundwork& groundwork,
                                           Timestamp now, const Batch& batch) {
  if (batch_weight_ > settings_.max_batch_bytes) return too_many_large_orders();
  std::optional<Position> previous;
  Facts facts{.now = now};
  if (std::optional<Record> subject = find_subject(command, groundwork)) {
    if (subject->weight() > kLargeOrderBytes && batch.admit_large_order)
      TRY(batch.admit_large_order());
    batch_weight_ += subject->weight();
    previous = subject->position;
    facts.stored = std::move(subject->order);
  }
  if (const auto accounts = guarded_accounts(command, facts.stored))
    facts.funds = funds_of(*accounts);

  const std::uint32_t version_before = facts.stored ? facts.stored->version() : 0;
  const bool is_restored = std::holds_alternative<RestoreOrder>(command);
  Result<Decision> decision = decide(std::move(command), std::move(facts), settings_.lifecycle);
  if (!decision) return std::move(decision.error());
  Record record{.order = std::move(decision->order),
                .previous = previous,
                .version_before = version_before,
                .is_restored = is_restored};
  if (decision->effect != Effect::kUnchanged || decision->confirms) {
    log_.append(record, previous ? "" : std::string_view(groundwork.known_items));
    index_->apply(record, groundwork.ref_key);
    post_to_known_balances(record);
  }
  Outcome outcome{decision->effect, record.order.id};
  if (batch.return_orders) outcome.order = std::make_shared<const Order>(std::move(record.order));
  return outcome;
}

Funds Committer::funds_of(const GuardedAccounts& accounts) {
  Funds funds{.buyer = balance_of(*accounts.buyer, *accounts.symbol)};
  if (accounts.seller != nullptr) funds.seller = balance_of(*accounts.seller, *accounts.symbol);
  return funds;
}

const Decimal& Committer::balance_of(const std::string& party, const std::string& symbol) {
  if (const auto known = balances_.find({party, symbol}); known != balances_.end())
    return known->second;
  if (balances_.size() == kMaxKnownBalances) forget_balances();
  return balances_.emplace(std::pair(party, symbol), read_balance(pending(), party, symbol))
      .first->second;
}

void Committer::post_to_known_balances(const Record& record) {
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

std::unique_ptr<kv::Batch> Committer::seal() {
  index_->reach(log_.pending().end());
  group_weight_ = 0;
  commit_bytes_ = std::max(commit_bytes_, 3 * log_.unsealed_bytes());
  return log_.seal();
}

View Committer::pending() const {
  return {log_.pending(), index_->tables().pending(), index_->settings().ref_seed};
}

std::shared_ptr<const Moment> Committer::moment() {
  memory_.resize(index_->tables().memory_bytes() + commit_bytes_);
  commit_bytes_ -= commit_bytes_ / 16;  // slowly, because a large commit lingers in a memtable
  return std::make_shared<const Moment>(
      Moment{log_.view(), index_->tables().view(), index_->settings().ref_seed, ref_filter_});
}

std::unique_ptr<Index> Committer::replace_index(std::unique_ptr<Index> index) {
  forget_balances();
  index_.swap(index);
  load_ref_filter();
  return index;
}

void Committer::load_ref_filter() {
  ref_filter_.reset();  // first, to make room for the next
  ref_filter_ = std::make_shared<RefFilter>(settings_.ref_filter_bytes, index_->start_flush());
}

}  // namespace orderbase::embedded
