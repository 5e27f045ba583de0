#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "orders/command.h"
#include "orders/order.h"
#include "orders/policy.h"
#include "store/meta.h"
#include "store/queries.h"
#include "store/ref_search.h"

// The interface that every store implements. This folder also holds what all stores share, and
// what is built on the interface alone: leases, the feed consumer and scheduled verifies. All
// methods are safe to call from any thread, and a crash loses no write that was acknowledged.
namespace orderbase {

class BackupSource;
class Placement;

inline constexpr std::size_t kLargeOrderBytes = std::size_t{32} << 10;

// The idempotency key of an atomic batch. The batch's commit also stores a receipt with these and
// its orders' ids, which is kept for at least kBatchRefLifetime by the store's clock. Until then a
// batch with this name changes nothing, and gets the answer of repeat_batch().
struct BatchRef {
  std::string name;
  std::uint64_t fingerprint = 0;  // fingerprint_of() its commands
};

inline constexpr std::chrono::hours kBatchRefLifetime(24);

struct Batch {
  std::vector<Command> commands;  // decided in order: each sees those before it
  bool atomic = false;            // the first refusal undoes them all
  bool return_orders = false;     // without it, outcomes hold ids only
  // A small command can return a large order. If given, this is called first for each order of
  // kLargeOrderBytes or more, on any thread, and its error refuses the command.
  std::function<Result<>()> admit_large_order;
  std::optional<BatchRef> ref;  // only if it is atomic, and does not ask for orders
};

struct Outcome {
  Effect effect;
  OrderId id = 0;
  std::shared_ptr<const Order> order;  // as the command left it, if the batch asked
};

// One outcome or error for each command, or else an error for the whole batch: the first refusal
// of an atomic batch (see in_batch), or a failure of the store. If only some of a sharded store's
// databases fail, only the commands for those databases get the error.
using BatchResult = Result<std::vector<Result<Outcome>>>;

// The answer to a batch whose ref has a receipt: each id as kUnchanged, or else kRefConflict.
BatchResult repeat_batch(const BatchRef& ref, std::uint64_t stored_fingerprint,
                         std::span<const OrderId> stored_ids);
// Refuses small commands on many large orders, which would take too much time and memory.
Error too_many_large_orders();
// Removes the other order's id from a conflict within an atomic batch, as that order is not stored.
void hide_unstored_id(Error& error);

class OrderWriter {
 public:
  using Done = std::function<void(BatchResult)>;

  virtual ~OrderWriter() = default;

  // Calls `done` once, on any thread and perhaps before returning; it must not block. By then
  // the batch's writes survive a power cut, and the feed shows only such durable writes. After an
  // error other than kOutcomeUnknown nothing was written.
  //
  // The embedded store decides one thread's batches in order, and may read a few orders from disk
  // before it returns. A sharded store keeps the order only if each batch is sent after the one
  // before is done.
  virtual void write(Batch batch, Done done) = 0;

  BatchResult write_and_wait(Batch batch);
};

// The reads that a long stream of rows repeats, page by page.
class LedgerReader {
 public:
  virtual ~LedgerReader() = default;

  virtual Result<LedgerPage> entries(const LedgerQuery& query) const = 0;
  // Lists the balances() of every party, by party and then symbol, in byte order.
  virtual Result<AccountPage> accounts(const AccountQuery& query) const = 0;
};

// Each answer comes from one snapshot, which has every write acknowledged before the call. A
// sharded store promises that for reads by id and by buyer, and for others after Store::settle().
class OrderReader : public LedgerReader {
 public:
  virtual Result<Order> get(OrderId id) const = 0;
  virtual Result<OrderPage> list(const ListQuery& query) const = 0;
  // Returns a count for each value that occurs, sorted by value.
  virtual Result<std::vector<Count>> counts(const OrderFilter& filter, CountBy by) const = 0;
  // Sums the party's entries before `before`, or all of them, for each symbol that has an entry.
  // Without `before` it also gives what is held, and includes each symbol that ever had a hold. The
  // result is sorted by symbol, and is empty for an unknown party.
  virtual Result<std::vector<Balance>> balances(std::string_view party,
                                                std::optional<Timestamp> before) const = 0;
};

// Where the policy can be read. A client of a remote server implements it too.
class PolicySource {
 public:
  virtual ~PolicySource() = default;

  // It has every change that was acknowledged before the call, through any server. May block.
  virtual Result<std::shared_ptr<const Policy>> policy() = 0;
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

// Whole orders for a reader that may block, such as a feed consumer or an export. A client of a
// remote server implements it too.
class OrderSource {
 public:
  virtual ~OrderSource() = default;

  // Returns every order once, from an empty cursor to the page that has caught up. Each is at least
  // as new as it was at the start. A page before the last may be short or empty.
  virtual Result<ChangePage> scan(std::string_view cursor, std::size_t limit) = 0;

  // Returns a page of the change feed. If it would be empty, this first waits for a change.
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

Error maintenance_is_running();
Error maintenance_was_stopped();

// The upper bounds of a histogram's buckets, in commands. One more bucket counts larger commits.
inline constexpr auto kCommitSizeBounds =
    std::to_array<std::uint64_t>({1, 4, 16, 64, 256, 1024, 4096});

// A store's metrics, counted since it was opened.
struct StoreStats {
  std::array<std::uint64_t, kCommitSizeBounds.size() + 1> commits_by_size{};  // not cumulative
  std::uint64_t committed_commands = 0;
  std::uint64_t recoveries = 0;  // from a failure of the disk
};

// The histogram that a store's StoreStats come from.
class CommitSizes {
 public:
  void note(std::uint64_t commands);
  StoreStats stats() const;

 private:
  std::array<std::atomic<std::uint64_t>, kCommitSizeBounds.size() + 1> commits_{};
  std::atomic<std::uint64_t> commands_ = 0;
};

// Destroying a store first finishes the writes that it has taken.
class Store : public OrderWriter,
              public OrderReader,
              public ChangeFeed,
              public OrderSource,
              public PolicySource,
              public RefSearch,
              public Maintenance,
              public Meta {
 public:
  // Applies Policy::with(), and returns the new policy. By then it is durable, binds every write
  // that is decided later through any server, and all writes decided without it can be read in
  // full. Blocks.
  virtual Result<std::shared_ptr<const Policy>> change_policy(const PolicyChange& change) = 0;
  // Up to `limit` orders whose due_at() has come by the store's clock, the earliest first on each
  // shard. It is cheap when there are none. May block.
  virtual Result<std::vector<OrderId>> due_orders(std::size_t limit) = 0;
  // A reader for a stream of pages, which must not outlive the store. Any one thread at a time may
  // use it. On the embedded store all its pages come from one snapshot.
  virtual Result<std::unique_ptr<LedgerReader>> ledger_snapshot() = 0;

  // Fails with the reason while the store takes no writes.
  virtual Result<> check_ready() const = 0;
  // Fails with kOverloaded while too many writes wait. It is cheap enough to call before each.
  virtual Result<> check_backlog() const { return {}; }
  virtual StoreStats stats() const = 0;
  // Null for a store that is backed up with its databases' own tools.
  virtual BackupSource* backup_source() { return nullptr; }

  // A sharded store overrides the next four. A read blocks on the database that holds its slot.
  virtual std::optional<std::size_t> database_of(Slot /*slot*/) const { return std::nullopt; }
  virtual std::size_t shard_count() const { return 1; }
  virtual Placement* placement() { return nullptr; }
  // Returns once the derived data of all writes acknowledged so far can be read.
  virtual Result<> settle(const std::stop_token& /*stop*/) { return {}; }

  Result<ChangePage> await_changes(std::string_view cursor, std::size_t limit,
                                   std::chrono::seconds wait, const std::stop_token& stop) final;
};

}  // namespace orderbase
