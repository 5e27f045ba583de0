#include <algorithm>

#include "base/log.h"
#include "orders/decide.h"
#include "store/sharded/open.h"
#include "store/sharded/read/reads.h"
#include "store/sharded/relay/relay.h"
#include "store/sharded/relay/relay_applier.h"
#include "store/sharded/relay/relay_marks.h"
#include "store/sharded/tables/due_orders.h"
#include "store/sharded/tables/meta_table.h"
#include "store/sharded/tables/policy_table.h"
#include "store/sharded/tables/tables.h"
#include "store/sharded/verify/verify.h"
#include "store/sharded/write/batch_refs.h"
#include "store/sharded/write/writer.h"
#include "store/store.h"

namespace orderbase::sharded {
namespace {

// The shards share no snapshot, so each page is read as a request for it would be.
class LatestLedger final : public LedgerReader {
 public:
  explicit LatestLedger(const LedgerReader& store) : store_(&store) {}

  Result<LedgerPage> entries(const LedgerQuery& query) const override {
    return store_->entries(query);
  }
  Result<AccountPage> accounts(const AccountQuery& query) const override {
    return store_->accounts(query);
  }

 private:
  const LedgerReader* store_;
};

class ShardedStore final : public Store, private Placement {
 public:
  ShardedStore(std::unique_ptr<Engine> engine, std::unique_ptr<Cache> cache, const Options& options)
      : engine_(std::move(engine)),
        cache_(std::move(cache)),
        shards_{*engine_, cache_.get(), options.shape},
        clock_(options.clock),
        heads_(*engine_),
        policies_(shards_, heads_),
        feed_(shards_, heads_),
        meta_(shards_),
        writer_(
            shards_, heads_, policies_,
            {options.lifecycle, options.clock, options.max_batch_bytes, options.first_sequence}) {
    if (options.duty == Duty::kServer) meta_.begin_incarnation();
    if (options.duty == Duty::kNone) return;
    check_cache_use(options.duty);
    // If a database is down now, the relay makes this check when it is back.
    static_cast<void>(guarded<void>([this] { check_relay_marks(shards_); }));
    shards_.repair_notice->read(shards_);
    notice_watch_ = shards_.repair_notice->watch(shards_);
    // If a database is down now, the watch gives it the policy when it is back.
    static_cast<void>(guarded<void>([this] { policies_.spread(); }));
    policy_watch_ = policies_.watch();
    relay_ = start_relay(shards_, heads_);
    if (options.duty != Duty::kServer) return;
    batch_ref_trimmer_ = start_trimming_batch_refs(shards_, clock_);
    if (options.feed_retention_ms) trimmer_ = start_trimming(shards_, *options.feed_retention_ms);
  }

  // The store is ready while any database answers, because requests for that one still work.
  Result<> check_ready() const override {
    const LastChanges known = heads_.known();
    if (std::ranges::any_of(known.marks, [](const auto& mark) { return mark.has_value(); }))
      return {};
    return *known.failure;
  }

  StoreStats stats() const override { return writer_.stats(); }
  std::size_t shard_count() const override { return shards_.size(); }
  std::optional<std::size_t> database_of(Slot slot) const override {
    return engine_->database_of(shards_.of_slot(slot));
  }
  Placement* placement() override { return this; }

  void write(Batch batch, Done done) override {
    const Result<> sound = shards_.repair_notice->check();
    const auto checks_funds = [](const Command& command) { return requires_funds(command); };
    if (!sound && std::ranges::any_of(batch.commands, checks_funds)) return done(sound.error());
    writer_.write(std::move(batch), std::move(done));
  }

  Result<std::shared_ptr<const Policy>> policy() override {
    return guarded<std::shared_ptr<const Policy>>([this] { return policies_.read().policy; });
  }

  Result<std::shared_ptr<const Policy>> change_policy(const PolicyChange& change) override {
    TRY(engine_->check_format());
    // A repair may still change the past.
    if (std::holds_alternative<CloseBooks>(change)) TRY(shards_.repair_notice->check());
    std::shared_ptr<const Policy> changed = TRY(
        guarded<std::shared_ptr<const Policy>>([&] { return policies_.commit(change, clock_()); }));
    // Each shard takes the policy under its lock, so the heads that are read afterwards cover every
    // write that was decided without it.
    const Result<> finished = guarded<void>([this] {
      policies_.spread();
      catch_up_all(shards_, heads_, {});
    });
    if (finished) return changed;
    return Error{
        ErrorCode::kOutcomeUnknown,
        "the change is stored, but may not bind every shard yet: " + finished.error().message};
  }

  Result<std::vector<OrderId>> due_orders(std::size_t limit) override {
    return guarded<std::vector<OrderId>>(
        [&] { return read_due_orders(shards_, heads_, clock_(), limit); });
  }

  Result<> settle(const std::stop_token& stop) override {
    return guarded<void>([&] { catch_up_all(shards_, heads_, stop); });
  }

  Result<Order> get(OrderId id) const override {
    return guarded<Order>([&] { return read_order(shards_, id); });
  }

  Result<OrderPage> list(const ListQuery& query) const override {
    TRY(prepare_list(query.filter));
    return guarded<OrderPage>([&] { return read_list(shards_, query); });
  }

  Result<std::vector<Count>> counts(const OrderFilter& filter, CountBy by) const override {
    TRY(prepare_list(filter));
    return guarded<std::vector<Count>>([&] { return read_counts(shards_, filter, by); });
  }

  Result<std::vector<OtherBuyer>> find_other_buyers(std::span<const RefKey> keys) override {
    return guarded<std::vector<OtherBuyer>>([&] { return read_other_buyers(shards_, keys); });
  }

  Result<std::vector<Balance>> balances(std::string_view party,
                                        std::optional<Timestamp> before) const override {
    return read_account<std::vector<Balance>>(party, [&](Session& session) {
      return read_balances(session, std::string(party), before);
    });
  }

  Result<LedgerPage> entries(const LedgerQuery& query) const override {
    return read_account<LedgerPage>(query.party,
                                    [&](Session& session) { return read_entries(session, query); });
  }

  Result<AccountPage> accounts(const AccountQuery& query) const override {
    TRY(shards_.repair_notice->check());
    return guarded<AccountPage>([&] { return read_accounts(shards_, query); });
  }

  Result<std::unique_ptr<LedgerReader>> ledger_snapshot() override {
    return std::unique_ptr<LedgerReader>(std::make_unique<LatestLedger>(*this));
  }

  Result<ChangePage> changes(std::string_view cursor, std::size_t limit) const override {
    return guarded<ChangePage>([&] { return feed_.changes(cursor, limit); });
  }

  Result<ChangePage> scan(std::string_view cursor, std::size_t limit) override {
    return guarded<ChangePage>([&] { return feed_.scan(cursor, limit); });
  }

  std::unique_ptr<Watch> watch(std::string_view cursor, std::function<void()> ready) override {
    return feed_.watch(cursor, std::move(ready));
  }

  Result<VerifyReport> verify(std::stop_token stop, const VerifyOptions& options) override {
    TRY(engine_->check_format());
    return guarded<VerifyReport>([&] {
      return run_verify({shards_, heads_, options.repairs, std::nullopt, stop}, options, feed_,
                        meta_);
    });
  }

  Result<RebuildReport> rebuild(std::optional<std::string> party, std::stop_token stop) override {
    TRY(engine_->check_format());
    return guarded<RebuildReport>([&] {
      const CheckContext context{shards_, heads_, /*repairs=*/true, party, stop};
      return RebuildReport{run_verify(context, {}, feed_, meta_).orders};
    });
  }

  Result<MetaPage> read_meta(const MetaQuery& query) override { return meta_.read_meta(query); }
  Result<> change_meta(std::span<const MetaChange> changes) override {
    return meta_.change_meta(changes);
  }

 private:
  // A list that names a buyer must have every acknowledged write. By tag, it is read from relayed
  // rows, so those are delivered first.
  Result<> prepare_list(const OrderFilter& filter) const {
    TRY(check_list_filter(filter));
    const bool is_by_tag = filter.tag && !filter.ref;
    if (!filter.buyer || is_by_tag) TRY(shards_.repair_notice->check());
    if (!filter.buyer || !is_by_tag) return {};
    return guarded<void>([&] {
      catch_up_from(shards_, heads_, shards_.of_name(*filter.buyer), shards_.of_name(*filter.tag));
    });
  }

  // A process without the cache cannot invalidate it, so its writes and its relay would leave stale
  // entries. Servers therefore record whether they use one.
  void check_cache_use(Duty duty) {
    const Key key{"cached"};
    const bool was_cached = shards_.write(0, [&](Transaction& transaction) {
      const bool is_marked = !transaction.read(Lookup{&kRelay, {key}}).empty();
      if (duty != Duty::kServer || is_marked == (cache_ != nullptr)) return is_marked;
      if (is_marked) transaction.erase(kRelay, key);
      if (!is_marked) transaction.put(kRelay, joined(key, {""}));
      transaction.commit();
      return is_marked;
    });
    if (was_cached && !cache_ && duty == Duty::kRelay) {
      throw Failure(invalid_parameter("--redis",
                                      "must name the Redis that this store's servers cache in, or "
                                      "they would not see these writes at once"));
    }
    if (was_cached && !cache_) {
      log_warning(
          "the last server to start had --redis; without it here, cached answers can be stale");
    }
  }

  Result<std::vector<DatabaseState>> list_databases() override {
    std::vector<DatabaseState> all = TRY(engine_->list_databases());
    for (std::size_t database = 0; database < all.size(); ++database) {
      all[database].relay = guarded<std::optional<RelayState>>([&] {
                              return read_relay_state(shards_, database);
                            }).value_or(std::nullopt);
    }
    std::erase_if(all, [](const DatabaseState& database) { return database.is_retired; });
    return all;
  }

  Result<std::string> add_database(std::string_view url) override {
    TRY(engine_->check_format());
    return engine_->add_database(url);
  }

  Result<> move_shard(std::size_t shard, std::string_view database, std::stop_token stop) override {
    TRY(engine_->check_format());
    return engine_->move_shard(shard, database, std::move(stop));
  }

  template <typename T, typename Read>
  Result<T> read_account(std::string_view party, const Read& read) const {
    TRY(shards_.repair_notice->check());
    return guarded<T>(
        [&] { return shards_.read(shards_.of_name(party), ReadMode::kSnapshot, read); });
  }

  std::unique_ptr<Engine> engine_;
  std::unique_ptr<Cache> cache_;
  Shards shards_;
  Clock clock_;
  mutable Heads heads_;
  PolicyTable policies_;
  Feed feed_;
  MetaTable meta_;
  std::jthread notice_watch_;
  std::jthread policy_watch_;
  std::jthread relay_;
  std::jthread trimmer_;
  std::jthread batch_ref_trimmer_;
  Writer writer_;
};

}  // namespace

Result<std::unique_ptr<Store>> open_store(std::unique_ptr<Engine> engine,
                                          std::unique_ptr<Cache> cache, const Options& options) {
  return guarded<std::unique_ptr<Store>>([&]() -> std::unique_ptr<Store> {
    return std::make_unique<ShardedStore>(std::move(engine), std::move(cache), options);
  });
}

}  // namespace orderbase::sharded
