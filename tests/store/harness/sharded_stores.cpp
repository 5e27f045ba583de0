#include "store/harness/sharded_stores.h"

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <sstream>

#include <fmt/core.h>

#include "base/expectations.h"
#include "base/text.h"
#include "base/threads.h"
#include "store/mongodb/open.h"
#include "store/mysql/open.h"
#include "store/sharded/cache/redis_cache.h"
#include "store/sharded/open.h"
#include "store/sharded/tables/meta_table.h"

namespace orderbase {
namespace {

std::string variable(const char* name) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets one
  return text == nullptr ? "" : text;
}

// Lets the relay catch up before each read, so that the read sees every write. Writes do not wait,
// because their outcomes must be right however far the relay is behind.
class CaughtUpStore final : public Store {
 public:
  explicit CaughtUpStore(std::unique_ptr<Store> store) : store_(std::move(store)) {}

  void write(Batch batch, Done done) override {
    BatchResult result = store_->write_and_wait(std::move(batch));
    ++writes_;
    done(std::move(result));
  }

  Result<> check_ready() const override { return store_->check_ready(); }
  StoreStats stats() const override { return store_->stats(); }
  Result<Order> get(OrderId id) const override { return store_->get(id); }
  Result<OrderPage> list(const ListQuery& query) const override { return settled().list(query); }
  Result<std::vector<Count>> counts(const OrderFilter& filter, CountBy by) const override {
    return settled().counts(filter, by);
  }
  Result<std::vector<Balance>> balances(std::string_view party,
                                        std::optional<Timestamp> before) const override {
    return settled().balances(party, before);
  }
  Result<LedgerPage> entries(const LedgerQuery& query) const override {
    return settled().entries(query);
  }
  Result<AccountPage> accounts(const AccountQuery& query) const override {
    return settled().accounts(query);
  }
  Result<std::unique_ptr<LedgerReader>> ledger_snapshot() override {
    return settled().ledger_snapshot();
  }
  Result<std::shared_ptr<const Policy>> policy() override { return store_->policy(); }
  Result<std::shared_ptr<const Policy>> change_policy(const PolicyChange& change) override {
    return store_->change_policy(change);
  }
  Result<std::vector<OrderId>> due_orders(std::size_t limit) override {
    return store_->due_orders(limit);
  }
  Result<ChangePage> changes(std::string_view cursor, std::size_t limit) const override {
    return store_->changes(cursor, limit);
  }
  Result<ChangePage> scan(std::string_view cursor, std::size_t limit) override {
    return store_->scan(cursor, limit);
  }
  std::unique_ptr<Watch> watch(std::string_view cursor, std::function<void()> ready) override {
    return store_->watch(cursor, std::move(ready));
  }
  Result<VerifyReport> verify(std::stop_token stop, const VerifyOptions& options) override {
    return settled().verify(stop, options);
  }
  Result<RebuildReport> rebuild(std::optional<std::string> party, std::stop_token stop) override {
    return settled().rebuild(party, stop);
  }
  Result<std::vector<OtherBuyer>> find_other_buyers(std::span<const RefKey> keys) override {
    return settled().find_other_buyers(keys);
  }
  Result<MetaPage> read_meta(const MetaQuery& query) override { return store_->read_meta(query); }
  Result<> change_meta(std::span<const MetaChange> changes) override {
    return store_->change_meta(changes);
  }

 private:
  Store& settled() const {
    if (const std::uint64_t writes = writes_; settled_writes_ < writes) {
      must(store_->settle({}));
      raise_to(settled_writes_, writes);
    }
    return *store_;
  }

  std::unique_ptr<Store> store_;
  std::atomic<std::uint64_t> writes_ = 1;  // the store may have closed with undelivered changes
  mutable std::atomic<std::uint64_t> settled_writes_ = 0;
};

sharded::Options options_of(const Opening& opening, const sharded::SummaryShape& shape) {
  return {.lifecycle = opening.lifecycle,
          .clock = opening.clock,
          .shape = shape,
          .first_sequence = opening.first_sequence};
}

Result<std::unique_ptr<Store>> open_settled(const Opening& opening, bool is_tiny) {
  std::unique_ptr<sharded::Engine> engine = open_engine(opening);
  std::unique_ptr<sharded::Cache> cache;
  if (is_tiny) {
    cache = sharded::open_redis_cache(
        must(redis::Location::parse(variable("ORDERBASE_TEST_REDIS"), "url")), engine->store_id());
  }
  sharded::Options options = options_of(opening, is_tiny ? kTinyShape : sharded::SummaryShape());
  // This kind runs no relay thread, so its relay lags until the next read.
  if (!is_tiny) {
    options.duty = sharded::Duty::kNone;
    const sharded::Shards shards{*engine};
    sharded::MetaTable(shards).begin_incarnation();
  }
  return std::make_unique<CaughtUpStore>(
      TRY(sharded::open_store(std::move(engine), std::move(cache), options)));
}

}  // namespace

std::vector<StoreKind> sharded_kinds() {
  const bool has_mongodb = !variable("ORDERBASE_TEST_MONGODB").empty();
  if (!has_mongodb && variable("ORDERBASE_TEST_MYSQL").empty()) return {};
  const std::string name = has_mongodb ? "mongodb" : "mysql";
  return {{name, [](const Opening& opening) { return open_settled(opening, false); }, true},
          {name + "_tiny_cached",
           [](const Opening& opening) { return open_settled(opening, true); }, true}};
}

std::unique_ptr<sharded::Engine> open_engine(const Opening& opening) {
  constexpr std::size_t kShards = 3;
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  const std::string name = fmt::format("shop{:x}", hash_of(opening.folder.string()));
  if (const std::string url = variable("ORDERBASE_TEST_MONGODB"); !url.empty())
    return must(mongodb::open_engine({.url = url + name, .shards = kShards}));
  mysql::Options options{.shards = kShards};
  std::istringstream urls(variable("ORDERBASE_TEST_MYSQL"));
  for (std::string url; urls >> url;)
    options.locations.push_back(must(mysql::Location::parse(url + name, "url")));
  if (options.locations.empty()) throw std::runtime_error("run this through mysql_servers.py");
  return must(mysql::open_engine(options));
}

Result<std::unique_ptr<Store>> open_unsettled(const Opening& opening,
                                              const sharded::SummaryShape& shape) {
  sharded::Options options = options_of(opening, shape);
  options.duty = sharded::Duty::kNone;
  return sharded::open_store(open_engine(opening), nullptr, options);
}

}  // namespace orderbase
