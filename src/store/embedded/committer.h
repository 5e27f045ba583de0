#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "orders/decide.h"
#include "orders/lifecycle.h"
#include "store/embedded/index.h"
#include "store/embedded/log.h"
#include "store/embedded/prepared_batch.h"
#include "store/embedded/ref_filter.h"
#include "store/embedded/view.h"
#include "store/store.h"

namespace orderbase::embedded {

// The store as its one writing thread sees it. It decides each batch against everything before it,
// committed or not. Other threads see none of that until they are given a moment().
class Committer {
 public:
  struct Settings {
    Lifecycle lifecycle;
    Clock clock;
    std::size_t ref_filter_bytes = 0;
    std::size_t max_batch_bytes = 0;
  };

  Committer(LogWriter log, std::unique_ptr<Index> index, Settings settings);

  // If the result is an error, all that stays of the batch is phrases in the books.
  BatchResult execute(PreparedBatch prepared);
  // Starts to fetch from memory what a command will need, while those before it are executed.
  void anticipate(const PreparedBatch& prepared, std::size_t command) const;
  // Of the records written and read since the last seal().
  std::size_t group_bytes() const { return log_.unsealed_bytes() + group_weight_; }
  // The changes that make all that was executed durable, if any. Those from the call before must
  // be committed by now.
  std::unique_ptr<kv::Batch> seal();
  void release_committed() { log_.release_committed(); }

  // The rest is for the time between a seal() and the next batch.

  // What readers may see once the sealed changes are committed.
  std::shared_ptr<const Moment> moment();
  const LogView& log() const { return log_.pending(); }
  Index& index() { return *index_; }
  // Returns the index that was in use.
  std::unique_ptr<Index> replace_index(std::unique_ptr<Index> index);
  // To be called after a party's tree was replaced.
  void forget_balances() { balances_.clear(); }

 private:
  View pending() const;
  void anticipate_closely(const PreparedBatch& prepared, std::size_t command) const;
  BatchResult execute_commands(PreparedBatch prepared);
  std::optional<Record> find_subject(const Command& command,
                                     const PreparedBatch::Groundwork& groundwork);
  Result<Outcome> execute_command(Command&& command, const PreparedBatch::Groundwork& groundwork,
                                  Timestamp now, const Batch& batch);
  Funds funds_of(const GuardedAccounts& accounts);
  void load_ref_filter();
  const Decimal& balance_of(const std::string& party, const std::string& symbol);
  void post_to_known_balances(const Record& record);

  LogWriter log_;
  std::unique_ptr<Index> index_;
  Settings settings_;
  std::shared_ptr<RefFilter> ref_filter_;
  PageCache::Loan memory_;  // for the tails, and for the copies that RocksDB makes of a commit
  std::size_t commit_bytes_ = 0;
  std::size_t batch_weight_ = 0;  // of the stored orders that the current batch has read
  std::size_t group_weight_ = 0;
  // By party and symbol: the balances that require_funds has asked for, kept current.
  std::map<std::pair<std::string, std::string>, Decimal> balances_;
};

}  // namespace orderbase::embedded
