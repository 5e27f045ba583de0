#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kv/commit_log.h"
#include "orders/decide.h"
#include "orders/lifecycle.h"
#include "orders/policy.h"
#include "store/embedded/index/index.h"
#include "store/embedded/index/ref_filter.h"
#include "store/embedded/log/log.h"
#include "store/embedded/read/snapshot.h"
#include "store/embedded/write/account_cache.h"
#include "store/embedded/write/prepared_batch.h"
#include "store/embedded/write/receipt_writer.h"
#include "store/facts.h"
#include "store/store.h"

namespace orderbase::embedded {

// Executes batches on the writer thread. It decides each command against all earlier ones,
// committed or not, and appends the result to the log and the index. Other threads see none of that
// until a snapshot() is published.
class Executor {
 public:
  struct Settings {
    Lifecycle lifecycle;
    std::shared_ptr<const Policy> policy;
    Clock clock;
    std::size_t ref_filter_bytes = 0;
    std::size_t account_cache_bytes = 0;
    std::size_t max_batch_bytes = 0;
  };

  Executor(LogWriter log, std::unique_ptr<Index> index, ReceiptTable receipts, Settings settings);

  // On an error the batch is rolled back, except for new dictionary entries.
  BatchResult execute(PreparedBatch prepared);
  // Prefetches what a command will need, while earlier ones are executed.
  void prefetch(const PreparedBatch& prepared, std::size_t command) const;
  // The size of the records written and read since the last seal().
  std::size_t group_bytes() const {
    return log_.unsealed_bytes() + receipts_.unsealed_bytes() + group_weight_;
  }
  // Returns the batch that makes everything executed so far durable, or null if nothing changed.
  // The previous batch must have been committed.
  std::unique_ptr<kv::WriteBatch> seal();
  void release_committed() { log_.release_committed(); }

  // Call the remaining methods only between a seal() and the next execute().

  // What readers may see once the sealed changes are committed.
  std::shared_ptr<const StoreSnapshot> snapshot();
  const LogView& log() const { return log_.pending(); }
  Index& index() { return *index_; }
  // Returns the index that was in use.
  std::unique_ptr<Index> replace_index(std::unique_ptr<Index> index);
  // Applies the records that another server has committed.
  void follow();
  // Must be called after a party's tree is replaced.
  void forget_balances() { accounts_.clear(); }
  // The policy must have been committed.
  void set_policy(std::shared_ptr<const Policy> policy) { settings_.policy = std::move(policy); }

 private:
  class CommandFacts;

  StoreView pending() const;
  void prefetch_second_level(const PreparedBatch& prepared, std::size_t command) const;
  BatchResult execute_unless_repeated(PreparedBatch& prepared);
  BatchResult execute_commands(PreparedBatch& prepared, Timestamp now);
  Result<Outcome> execute_command(Command&& command, PreparedCommand& prepared,
                                  const DecisionContext& context);
  void load_ref_filter();

  LogWriter log_;
  std::unique_ptr<Index> index_;
  ReceiptWriter receipts_;
  Settings settings_;
  AccountCache accounts_;
  std::shared_ptr<RefFilter> ref_filter_;
  PageCache::Reservation memory_;  // for the memtables, accounts_ and RocksDB's copies of a commit
  std::size_t commit_bytes_ = 0;
  std::size_t batch_weight_ = 0;  // the size of the stored orders that this batch has read
  std::size_t group_weight_ = 0;
};

}  // namespace orderbase::embedded
