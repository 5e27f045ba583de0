#include <mutex>

#include <fmt/core.h>

#include "kv/failures.h"
#include "orders/decide.h"
#include "store/embedded/feed.h"
#include "store/embedded/folder.h"
#include "store/embedded/ledger.h"
#include "store/embedded/lists.h"
#include "store/embedded/meta_table.h"
#include "store/embedded/open.h"
#include "store/embedded/rebuild.h"
#include "store/embedded/verify.h"
#include "store/embedded/writer_thread.h"
#include "store/refusals.h"

namespace orderbase::embedded {
namespace {

// Replays what the last flush did not cover.
Committer recover(const Folder& folder, const Options& options) {
  LogWriter log = folder.log_writer();
  std::unique_ptr<Index> index = folder.open_index(log.pending());
  index->catch_up(log.pending());
  return {std::move(log),
          std::move(index),
          {.lifecycle = options.lifecycle,
           .clock = options.clock,
           .ref_filter_bytes = folder.ref_filter_bytes,
           .max_batch_bytes = options.max_batch_bytes}};
}

class EmbeddedStore final : public Store {
 public:
  EmbeddedStore(Folder folder, const Options& options)
      : folder_(std::move(folder)),
        meta_(*folder_.db, options.clock),
        feed_(Epochs(*folder_.db, folder_.log_writer().pending().end())),
        writer_(*folder_.db, recover(folder_, options),
                [this](Position end) { feed_.advance(end); }) {}

  ~EmbeddedStore() override {
    if (!folder_.tuning.flush_on_close) return;
    // Nothing is lost if this fails: the next opening replays the logs.
    static_cast<void>(kv::guarded<void>([this] {
      writer_.run([](Committer& committer) { committer.index().start_flush(); });
      folder_.db->flush();
      return Result<>();
    }));
  }

  Result<> check_ready() const override { return writer_.check_writable(); }

  void write(Batch batch, Done done) override {
    writer_.write(
        {std::move(batch), folder_.log_storage->vocabulary, folder_.index_settings.ref_seed},
        std::move(done));
  }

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

  Result<ChangePage> scan(std::string_view cursor, std::size_t limit) override {
    return read<ChangePage>([&](const View& view) { return feed_.scan(view, cursor, limit); });
  }

  std::unique_ptr<Watch> watch(std::string_view cursor, std::function<void()> ready) override {
    return feed_.watch(cursor, std::move(ready));
  }

  // It has only the one kind, which includes what an incremental one would check.
  Result<VerifyReport> verify(std::stop_token stop, const VerifyOptions& options) override {
    return maintain<VerifyReport>([&]() -> Result<VerifyReport> {
      VerifyReport report = verify_store(*folder_.db, writer_, stop);
      if (!options.repairs || report.differences == 0) return report;
      rebuild_all(*folder_.db, writer_, stop);
      report.repaired = report.differences;
      return report;
    });
  }

  Result<RebuildReport> rebuild(std::optional<std::string> party, std::stop_token stop) override {
    return maintain<RebuildReport>([&] {
      return party ? rebuild_party(writer_, *party, stop) : rebuild_all(*folder_.db, writer_, stop);
    });
  }

  Result<MetaPage> read_meta(const MetaQuery& query) override {
    return kv::guarded<MetaPage>([&] { return meta_.read(query); });
  }

  Result<> change_meta(std::span<const MetaChange> changes) override {
    TRY(check_ready());
    return kv::guarded<void>([&] { return meta_.change(changes); });
  }

 private:
  template <typename T, typename Reader>
  Result<T> read(const Reader& reader) const {
    const std::shared_ptr<const Moment> moment = writer_.latest();
    return kv::guarded<T>([&] { return reader(moment->view()); });
  }

  template <typename T, typename Work>
  Result<T> maintain(const Work& work) {
    const std::unique_lock lock(maintenance_, std::try_to_lock);
    if (!lock) return maintenance_is_running();
    return kv::guarded<T>(work);
  }

  Folder folder_;
  MetaTable meta_;
  Feed feed_;
  WriterThread writer_;
  std::mutex maintenance_;
};

}  // namespace

Result<std::unique_ptr<Store>> open_store(const Options& options,
                                          std::shared_ptr<kv::Database> database) {
  if (!database) database = TRY(open_database(options));
  Folder folder = TRY(Folder::open(options, std::move(database)));
  try {
    return std::make_unique<EmbeddedStore>(std::move(folder), options);
  } catch (const std::exception& failure) {
    return Error{
        kv::error_from(failure).code,
        fmt::format("cannot open {0}: {1}. If it is damaged, `orderbase rebuild --data {0}` "
                    "starts again from the orders that it holds",
                    options.folder.string(), failure.what())};
  }
}

}  // namespace orderbase::embedded
