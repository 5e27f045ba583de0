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

// The store as its one writing thread sees it. It decides batches against everything before them,
// committed or not, and then commits them together. Other threads see none of it until they are
// given a moment().
class Committer {
 public:
  Committer(LogWriter log, std::unique_ptr<Index> index, std::size_t ref_filter_bytes,
            Lifecycle lifecycle, Clock clock);

  // Leaves nothing behind if the result is an error.
  BatchResult execute(Batch batch);
  std::size_t uncommitted_bytes() const { return log_.uncommitted_bytes(); }
  // Makes all that was executed durable. After it has thrown, the committer is of no more use.
  void commit() { log_.commit(); }

  // The rest is for the time between a commit and the next batch.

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
  Lifecycle lifecycle_;
  Clock clock_;
  // By party and symbol: the balances that require_funds has asked for, kept current.
  std::map<std::pair<std::string, std::string>, Decimal> balances_;
};

}  // namespace orderbase::embedded
