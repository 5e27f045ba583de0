#include <algorithm>
#include <mutex>
#include <type_traits>

#include <fmt/core.h>

#include "orders/decide.h"
#include "store/embedded/failures.h"
#include "store/embedded/feed.h"
#include "store/embedded/identity.h"
#include "store/embedded/ledger.h"
#include "store/embedded/lists.h"
#include "store/embedded/open.h"
#include "store/embedded/rebuild.h"
#include "store/embedded/verify.h"
#include "store/embedded/writer_thread.h"

namespace orderbase::embedded {
namespace {

// How the store's memory is shared out.
struct Budget {
  explicit Budget(std::size_t total)
      // Past its cap, a larger tail would make a restart slower than it makes writes quicker.
      : tail(std::min(total / 6, std::size_t{128} << 20)),
        write_buffers(std::min(total / 16, std::size_t{192} << 20)),
        ref_filter(total / 16),
        block_cache(total / 8),
        // It lends to the tails: one fills, one is flushed, and a verify has two of half the size.
        page_cache(total - write_buffers - ref_filter - block_cache) {}

  std::size_t tail;
  std::size_t write_buffers;
  std::size_t ref_filter;
  std::size_t block_cache;
  std::size_t page_cache;
};

template <typename T, typename Work>
Result<T> guarded(const Work& work) try {
  return work();
} catch (const std::exception& failure) {
  return error_from(failure);
}

Result<> check_has_subject(const OrderFilter& filter) {
  if (filter.buyer || filter.seller || filter.party || filter.ref) return {};
  return Error{ErrorCode::kInvalidParameter, "a list needs one of buyer, seller, party or ref"};
}

// Replays what the last flush did not cover.
Committer recover(LogStorage& storage, const Identity& identity, const Budget& budget,
                  Options options) {
  const Tuning& tuning = options.tuning;
  const IndexSettings settings{.generation = load_generation(storage.db),
                               .ref_seed = identity.ref_seed,
                               .tail_bytes = tuning.tail_bytes.value_or(budget.tail),
                               .tree = tuning.tree};
  Tables::drop_generations_except(storage.db, settings.generation);
  LogWriter log(storage, tuning.page_bytes, tuning.first_sequence);
  auto index = std::make_unique<Index>(storage.db, storage.vocabulary, settings);
  index->catch_up(log.pending());
  return {std::move(log), std::move(index), budget.ref_filter, std::move(options.lifecycle),
          std::move(options.clock)};
}

class EmbeddedStore final : public Store {
 public:
  EmbeddedStore(std::unique_ptr<kv::Database> db, const Identity& identity, const Budget& budget,
                Options options)
      : flush_on_close_(options.tuning.flush_on_close),
        db_(std::move(db)),
        log_storage_(*db_, budget.page_cache),
        feed_(identity.incarnation),
        writer_(*db_, recover(log_storage_, identity, budget, std::move(options)),
                [this](Position end) { feed_.advance(end); }) {}

  ~EmbeddedStore() override {
    if (!flush_on_close_) return;
    // Nothing is lost if this fails: the next opening replays the log.
    static_cast<void>(guarded<void>([this] {
      writer_.run([](Committer& committer) { committer.index().start_flush(); });
      return Result<>();
    }));
  }

  void write(Batch batch, Done done) override { writer_.write(std::move(batch), std::move(done)); }

  Result<Order> get(OrderId id) const override {
    return read<Order>([id](const View& view) -> Result<Order> {
      std::optional<Record> record = view.find(id);
      if (!record) return order_not_found(id);
      return std::move(record->order);
    });
  }

  Result<OrderPage> list(const ListQuery& query) const override {
    TRY(check_has_subject(query.filter));
    return read<OrderPage>([&](const View& view) { return list_orders(view, query); });
  }

  Result<std::vector<Count>> counts(const OrderFilter& filter, CountBy by) const override {
    TRY(check_has_subject(filter));
    return read<std::vector<Count>>(
        [&](const View& view) { return count_orders(view, filter, by); });
  }

  Result<std::vector<Balance>> balances(std::string_view party,
                                        std::optional<Timestamp> before) const override {
    return read<std::vector<Balance>>(
        [&](const View& view) { return read_balances(view, party, before); });
  }

  Result<LedgerPage> entries(const LedgerQuery& query) const override {
    return read<LedgerPage>([&](const View& view) { return read_entries(view, query); });
  }

  Result<ChangePage> changes(std::string_view cursor, std::size_t limit) const override {
    return read<ChangePage>([&](const View& view) { return feed_.read(view.log, cursor, limit); });
  }

  std::unique_ptr<Watch> watch(std::string_view cursor, std::function<void()> ready) override {
    return feed_.watch(cursor, std::move(ready));
  }

  Result<VerifyReport> verify(std::stop_token stop) override {
    return maintain<VerifyReport>([&] { return verify_store(*db_, writer_, stop); });
  }

  Result<RebuildReport> rebuild(std::optional<std::string> party, std::stop_token stop) override {
    return maintain<RebuildReport>([&] {
      return party ? rebuild_party(writer_, *party, stop) : rebuild_all(*db_, writer_, stop);
    });
  }

 private:
  template <typename T, typename Reader>
  Result<T> read(const Reader& reader) const {
    const std::shared_ptr<const Moment> moment = writer_.latest();
    return guarded<T>([&] { return reader(moment->view()); });
  }

  template <typename T, typename Work>
  Result<T> maintain(const Work& work) {
    const std::unique_lock lock(maintenance_, std::try_to_lock);
    if (!lock) return Error{ErrorCode::kOverloaded, "a verify or a rebuild is running already"};
    return guarded<T>(work);
  }

  bool flush_on_close_;
  std::unique_ptr<kv::Database> db_;
  LogStorage log_storage_;
  Feed feed_;
  WriterThread writer_;
  std::mutex maintenance_;
};

}  // namespace

Result<std::unique_ptr<Store>> open_store(Options options) {
  const Budget budget(options.memory_bytes);
  std::unique_ptr<kv::Database> db =
      TRY(kv::Database::open({.folder = options.folder,
                              .create_if_missing = options.create_if_missing,
                              .cache_bytes = budget.block_cache,
                              .write_buffer_bytes = budget.write_buffers,
                              .env = options.env}));
  return guarded<std::unique_ptr<Store>>([&]() -> Result<std::unique_ptr<Store>> {
    const Identity identity = TRY(load_identity(*db));
    return std::make_unique<EmbeddedStore>(std::move(db), identity, budget, std::move(options));
  });
}

}  // namespace orderbase::embedded
