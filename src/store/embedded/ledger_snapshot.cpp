#include "store/embedded/ledger_snapshot.h"

#include <functional>
#include <mutex>
#include <utility>

#include "kv/failures.h"
#include "store/embedded/read/queries.h"

namespace orderbase::embedded {
namespace {

class LedgerSnapshot final : public LedgerReader {
 public:
  LedgerSnapshot(std::shared_ptr<const StoreSnapshot> snapshot, std::shared_ptr<const void> owner,
                 const std::stop_token& closing)
      : owner_(std::move(owner)),
        snapshot_(std::move(snapshot)),
        on_closing_(closing, [this] { release(); }) {}

  Result<LedgerPage> entries(const LedgerQuery& query) const override {
    return read<LedgerPage>([&](const StoreView& view) { return read_entries(view, query); });
  }

  Result<AccountPage> accounts(const AccountQuery& query) const override {
    return read<AccountPage>([&](const StoreView& view) { return read_accounts(view, query); });
  }

 private:
  template <typename T, typename Reader>
  Result<T> read(const Reader& reader) const {
    const std::scoped_lock lock(mutex_);
    if (!snapshot_) {
      return Error{ErrorCode::kUnavailable,
                   "the store was reopened after a failed write; start the read again"};
    }
    return kv::guarded<T>([&] { return reader(snapshot_->view()); });
  }

  void release() {
    const std::scoped_lock lock(mutex_);
    snapshot_.reset();
    owner_.reset();
  }

  mutable std::mutex mutex_;
  std::shared_ptr<const void> owner_;
  std::shared_ptr<const StoreSnapshot> snapshot_;
  std::stop_callback<std::function<void()>> on_closing_;
};

}  // namespace

std::unique_ptr<LedgerReader> make_ledger_snapshot(std::shared_ptr<const StoreSnapshot> snapshot,
                                                   std::shared_ptr<const void> owner,
                                                   const std::stop_token& closing) {
  return std::make_unique<LedgerSnapshot>(std::move(snapshot), std::move(owner), closing);
}

}  // namespace orderbase::embedded
