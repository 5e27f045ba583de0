#pragma once

#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "base/result.h"
#include "base/time.h"
#include "json/writer.h"
#include "store/lease.h"
#include "store/store.h"

// The loop that delivers the change feed to a destination, such as a Kafka topic or the back
// office's copy. Delivery is at least once: after a failure or a crash, the pages since the last
// saved position are delivered again.
namespace orderbase {

struct FeedPosition {
  std::string cursor;         // empty at the start of the feed
  Timestamp complete_at = 0;  // every change from before this time was delivered; 0 if unknown
};

// For a sink that keeps its position in a LeasedRecord. A missing record gives the feed's start.
void write_feed_position(json::Writer& out, const FeedPosition& position);
Result<FeedPosition> read_feed_position(const MetaRecord& record);

// A destination. The consumer calls open(), then prepare() and write() for each page, and close()
// after the first error or a stop. After an error it pauses, and begins again with open().
class FeedSink {
 public:
  virtual ~FeedSink() = default;

  virtual Result<> open(const std::stop_token& /*stop*/) { return {}; }
  // Runs before each read, so at least about once a second. It is the place for periodic work.
  virtual Result<> prepare(const std::stop_token& stop) = 0;
  // The cursor moves past the page if this succeeds. The page may be empty. If it has caught up, it
  // completes the changes from before `asked_at`.
  virtual Result<> write(ChangePage page, Timestamp asked_at, const std::stop_token& stop) = 0;
  virtual void close(const std::stop_token& stop) = 0;

  // While this is true, the consumer does not wait for changes.
  virtual bool is_busy() const { return false; }
  // Runs when a wait has brought no change.
  virtual Result<> on_idle(const std::stop_token& /*stop*/) { return {}; }
  // The store has refused the cursor, so every order follows again. The sink must discard what it
  // has, because the store may no longer have it.
  virtual Result<> on_cursor_expired(const Error& reason) = 0;
  // Runs when a problem begins, changes or ends, so that a lasting failure is logged only once.
  virtual void on_problem(const std::optional<std::string>& problem) = 0;
};

struct FeedStatus {
  Timestamp complete_at = 0;
  bool is_waiting = false;            // it has delivered everything, and waits for a change
  bool is_standby = false;            // another process has the lease
  std::optional<std::string> holder;  // of the lease, as "host:pid"
  std::optional<std::string> problem;

  // The age of the oldest change that may not have been delivered, if that is known.
  std::optional<Timestamp> lag_ms(Timestamp now) const;
};

// The sink chooses where the position is stored, and passes the stored one to seek().
//
// If servers share the destination, the sink keeps the position in a LeasedRecord. The consumer
// then delivers only while it holds that lease, and saves the record as it renews it. A sink whose
// open() or write() can take longer than the lease's term must call save_if_due() meanwhile.
class FeedConsumer {
 public:
  // `lease` may be null. All three must outlive the consumer.
  FeedConsumer(OrderSource& source, FeedSink& sink, LeasedRecord* lease, Clock clock = system_time);

  // Delivers the feed on the calling thread until a stop is requested. It retries every failure.
  void run(const std::stop_token& stop);

  // These two are for the thread that is in run(). The sink must not seek during write().
  const FeedPosition& position() const { return position_; }
  void seek(FeedPosition position);

  // Safe from any thread.
  FeedStatus status() const;

 private:
  Result<> run_until_failure(const std::stop_token& stop);
  Result<bool> take_lease();
  Result<> deliver_page(const std::stop_token& stop);
  void update_status(bool is_waiting);
  void set_problem(const std::optional<std::string>& problem);

  OrderSource* source_;
  FeedSink* sink_;
  LeasedRecord* lease_;
  Clock clock_;
  FeedPosition position_;
  bool was_empty_ = false;  // these two describe the last page
  bool was_caught_up_ = false;

  mutable std::mutex mutex_;
  FeedStatus status_;
};

}  // namespace orderbase
