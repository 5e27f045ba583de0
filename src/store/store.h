#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "orders/command.h"
#include "orders/order.h"
#include "store/meta.h"
#include "store/queries.h"
#include "store/ref_search.h"
#include "store/vitals.h"

// The contract that every store fulfils. All methods are safe to call from any thread.
namespace orderbase {

class BackupSource;
class Placement;

struct Batch {
  std::vector<Command> commands;  // decided in order: each sees those before it
  bool atomic = false;            // the first refusal undoes them all
  bool return_orders = false;     // without it, outcomes hold ids only
  // A small command can return a large order. If given, this is asked first, on any thread, and
  // its error refuses the command.
  std::function<Result<>()> admit_large_order;
};

struct Outcome {
  Effect effect;
  OrderId id = 0;
  std::shared_ptr<const Order> order;  // as the command left it, if the batch asked
};

// One outcome or refusal for each command, or else the batch's own error: the first refusal of
// an atomic batch (see in_batch), or a failure of the store. Where only some of a sharded store's
// databases have failed, that is the refusal of their commands.
using BatchResult = Result<std::vector<Result<Outcome>>>;

class OrderWriter {
 public:
  using Done = std::function<void(BatchResult)>;

  virtual ~OrderWriter() = default;

  // Calls `done` once, on any thread and perhaps before returning; it must not block. By then
  // what the batch wrote survives a power cut, and the feed had none of it before. After an error
  // other than kOutcomeUnknown nothing was written. The embedded store decides one thread's batches
  // in order; a sharded one, only those that were sent after the last was done. The embedded
  // store may read a few orders from the disk before it returns.
  virtual void write(Batch batch, Done done) = 0;

  BatchResult write_and_wait(Batch batch);
};

// Each answer is from one moment, which includes every write acknowledged before the call. A
// sharded store has that for reads by id and by buyer, and for the others after Store::settle().
class OrderReader {
 public:
  virtual ~OrderReader() = default;

  virtual Result<Order> get(OrderId id) const = 0;
  virtual Result<OrderPage> list(const ListQuery& query) const = 0;
  // The values that occur, in byte order.
  virtual Result<std::vector<Count>> counts(const OrderFilter& filter, CountBy by) const = 0;
  // The sums of the entries before `before`, or of all, for each symbol that has one, in byte
  // order. A party that was never seen has none.
  virtual Result<std::vector<Balance>> balances(std::string_view party,
                                                std::optional<Timestamp> before) const = 0;
  virtual Result<LedgerPage> entries(const LedgerQuery& query) const = 0;
};

class ChangeFeed {
 public:
  static constexpr std::string_view kFromStart{};
  static constexpr std::string_view kFromNow = "now";

  // Destroying it cancels the wait: once the destructor returns, the callback is not running.
  class Watch {
   public:
    virtual ~Watch() = default;
  };

  virtual ~ChangeFeed() = default;

  // Every acknowledged change arrives at least once, as the order at that version or a later one.
  virtual Result<ChangePage> changes(std::string_view cursor, std::size_t limit) const = 0;

  // Calls `ready` once, on any thread and perhaps before returning, when changes() may have more
  // after `cursor`, a page's next_cursor. `ready` must not block or call the store, and the watch
  // must not outlive the store.
  virtual std::unique_ptr<Watch> watch(std::string_view cursor, std::function<void()> ready) = 0;
};

// Whole orders for a reader that may block: the back office, and an export.
class OrderSource {
 public:
  virtual ~OrderSource() = default;

  // Every order once, from an empty cursor to the page that has caught up, each at least as new as
  // it was at the start. A page before the last may be short or empty.
  virtual Result<ChangePage> scan(std::string_view cursor, std::size_t limit) = 0;

  // A page of the change feed. If it would be empty, this first waits for a change.
  virtual Result<ChangePage> await_changes(std::string_view cursor, std::size_t limit,
                                           std::chrono::seconds wait,
                                           const std::stop_token& stop) = 0;
};

// Both read every order, so they block for long; `stop` ends them early with kUnavailable. Reads
// and writes go on meanwhile. While one runs, another is refused with kOverloaded.
class Maintenance {
 public:
  virtual ~Maintenance() = default;

  // Computes the derived data again from the orders, and compares both ways.
  virtual Result<VerifyReport> verify(std::stop_token stop, const VerifyOptions& options = {}) = 0;
  // Replaces all derived data, or one party's lists and ledger.
  virtual Result<RebuildReport> rebuild(std::optional<std::string> party, std::stop_token stop) = 0;
};

// Destroying a store first finishes the writes that it has taken.
class Store : public OrderWriter,
              public OrderReader,
              public ChangeFeed,
              public OrderSource,
              public RefSearch,
              public Maintenance,
              public Meta {
 public:
  // Why it takes no writes, if it does not.
  virtual Result<> check_ready() const = 0;
  // kOverloaded, if no further write should be let in. It is quick enough to ask before each.
  virtual Result<> check_backlog() const { return {}; }
  virtual Vitals vitals() const = 0;
  // Null where the store's databases have tools of their own for that.
  virtual BackupSource* backup_source() { return nullptr; }

  // What a sharded store overrides. Its reads wait for the database that has their slot.
  virtual std::optional<std::size_t> database_of(Slot /*slot*/) const { return std::nullopt; }
  virtual std::size_t shard_count() const { return 1; }
  virtual Placement* placement() { return nullptr; }
  // Returns once all that derives from the writes acknowledged so far can be read.
  virtual Result<> settle(const std::stop_token& /*stop*/) { return {}; }

  Result<ChangePage> await_changes(std::string_view cursor, std::size_t limit,
                                   std::chrono::seconds wait, const std::stop_token& stop) final;
};

}  // namespace orderbase
