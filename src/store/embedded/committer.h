#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "orders/lifecycle.h"
#include "store/embedded/index.h"
#include "store/embedded/log.h"
#include "store/embedded/ref_filter.h"
#include "store/embedded/view.h"
#include "store/store.h"

namespace orderbase::embedded {

// The store as its one writing thread sees it. It decides each batch against everything before it,
// committed or not. Other threads see none of that until they are given a moment().
class Committer {
 public:
  Committer(LogWriter log, std::unique_ptr<Index> index, std::size_t ref_filter_bytes,
            Lifecycle lifecycle, Clock clock);

  // Leaves nothing behind if the result is an error.
  BatchResult execute(Batch batch);
  std::size_t unsealed_bytes() const { return log_.unsealed_bytes(); }
  // The changes that make all that was executed durable, if any. Those from the call before must
  // be committed by now.
  std::unique_ptr<kv::Batch> seal();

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
  BatchResult execute_commands(Batch batch);
  std::optional<Record> find_subject(const Command& command);
  Result<Outcome> execute_command(Command&& command, Timestamp now, bool return_order);
  void load_ref_filter();
  const Decimal& balance_of(const std::string& party, const std::string& symbol);
  void post_to_known_balances(const Order& order);

  LogWriter log_;
  std::unique_ptr<Index> index_;
  std::size_t ref_filter_bytes_;
  std::unique_ptr<RefFilter> ref_filter_;
  PageCache::Loan memory_;  // for the tails, and for the copies that RocksDB makes of a commit
  std::size_t commit_bytes_ = 0;
  Lifecycle lifecycle_;
  Clock clock_;
  // By party and symbol: the balances that require_funds has asked for, kept current.
  std::map<std::pair<std::string, std::string>, Decimal> balances_;
};

}  // namespace orderbase::embedded
