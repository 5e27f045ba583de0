#include "store/embedded/maintenance/purge_compaction.h"

#include <algorithm>
#include <exception>
#include <map>
#include <string>
#include <vector>

#include <pthread.h>

#include "base/identity.h"
#include "base/log.h"
#include "base/threads.h"
#include "kv/commit_log.h"
#include "kv/failures.h"
#include "kv/local_writer.h"
#include "orders/erase.h"
#include "store/embedded/folder/replica_state.h"
#include "store/embedded/keys.h"

namespace orderbase::embedded {
namespace {

constexpr std::chrono::seconds kPollInterval(1);
constexpr std::chrono::minutes kMinPause(1);
// This is about one table file, which a compaction rewrites whole in any case.
constexpr std::uint64_t kPagesPerRange = 32'768;
// The thread works for at most a tenth of the time.
constexpr int kPauseToWorkRatio = 9;

// Limits one commit, because commits of orders wait behind it.
constexpr std::size_t kMaxRewrittenBytes = std::size_t{512} << 10;

class PageRewriter {
 public:
  PageRewriter(LogStorage& storage, replication::SharedLog* shared_log, std::stop_token stop)
      : storage_(storage), shared_log_(shared_log), stop_(std::move(stop)) {}

  // Set once a replica's shared log could not be scrubbed. No marker is removed from then on.
  const std::optional<Error>& scrub_failure() const { return scrub_failure_; }

  // Returns false if it was stopped.
  bool strip_orders_in(std::string_view marker) {
    for (ByteReader in(marker); !in.at_end();) {
      for (std::optional<Position> at = in.varint(); at; at = strip_record(*at)) {
        if (stop_.stop_requested()) return false;
        if (bytes_ >= kMaxRewrittenBytes) commit();
      }
    }
    return true;
  }

  void remove_marker(std::string_view key) { bytes_ += markers_.emplace_back(key).size(); }

  // Each commit also stores a marker that lists its pages for the compaction.
  void commit() {
    scrub();
    bytes_ = 0;
    if (pages_.empty() && markers_.empty()) return;
    kv::WriteBatch changes;
    std::string numbers;
    for (const auto& [number, page] : pages_) {
      changes.put(storage_.pages, page_key(number), page.bytes());
      ByteWriter(numbers).varint(number);
    }
    changes.put(storage_.state, fixed_key(kErasedPrefix, random_number()), numbers);
    for (const std::string& key : markers_) changes.erase(storage_.state, key);
    storage_.db.local().write(changes);
    storage_.unfinished_erasures -= markers_.size();
    pages_.clear();
    markers_.clear();
  }

 private:
  void scrub() {
    const std::map<Position, std::string> records = std::exchange(stripped_, {});
    if (!scrub_failure_ && !records.empty()) {
      const Result<> scrubbed = kv::guarded<void>([&]() -> Result<> {
        if (shared_log_ == nullptr) return Error{ErrorCode::kUnavailable, "the log is not open"};
        const replication::EntryHead last = read_replica_state(storage_.db).value().last;
        return scrub_shared_log(*shared_log_, last, records, stop_);
      });
      if (!scrubbed) scrub_failure_ = scrubbed.error();
    }
    if (scrub_failure_) markers_.clear();
  }

  // Returns the position of the order's previous record.
  std::optional<Position> strip_record(Position position) {
    const std::uint64_t number = position / kPageRecords;
    const std::size_t index = position % kPageRecords;
    const Page page = pages_.contains(number) ? pages_.at(number) : storage_.read_page(number);
    if (page.record(index).empty()) return std::nullopt;  // a rebuild skipped its page
    Record record = decode_record(page.record(index), position, storage_.dictionaries);
    if (record.previous >= position) throw MalformedBytes("the records of an order form a circle");
    strip_details(record.order);
    std::string bytes;
    // Every text was interned before, so this only reads the dictionaries.
    encode_record(bytes, record, "", storage_.dictionaries);
    if (bytes != page.record(index)) {
      const auto changed = pages_.insert_or_assign(number, page.with_record(index, bytes)).first;
      bytes_ += sizeof(Page) + changed->second.bytes().size();
    }
    if (storage_.db.is_replica()) {
      bytes_ += bytes.size();
      stripped_[position] = std::move(bytes);
    }
    return record.previous;
  }

  LogStorage& storage_;
  replication::SharedLog* shared_log_;
  std::stop_token stop_;
  std::map<std::uint64_t, Page> pages_;
  std::map<Position, std::string> stripped_;  // on a replica, also those that were stripped before
  std::optional<Error> scrub_failure_;
  std::vector<std::string> markers_;
  std::size_t bytes_ = 0;
};

// An erasure commits one record and a marker. This rewrites the order's earlier records without
// their details, in small commits, and then removes the marker. Until then the feed strips the
// details as it reads. Each replica does this to its own copy, and to the shared log.
//
// The page cache is not updated, because only a snapshot from before the erasure asks it for such a
// record. If a record is unreadable, its marker stays, the others are still done, and the failure
// is thrown at the end.
void finish_erasures(LogStorage& storage, replication::SharedLog* shared_log,
                     RecentErasures& recent, const std::stop_token& stop) {
  const bool scrubs_again = recent.are_due.exchange(false);
  if (storage.unfinished_erasures == 0 && !scrubs_again) return;
  PageRewriter rewriter(storage, shared_log, stop);
  if (scrubs_again) {
    for (const std::string& marker : recent.markers) rewriter.strip_orders_in(marker);
  }
  std::exception_ptr failure;
  const kv::Range counted{std::string(kErasingPrefix),
                          fixed_key(kErasingPrefix, storage.counted_erasures_end + 1)};
  for (kv::Cursor marker = storage.db.scan(storage.state, counted); marker.valid(); marker.next()) {
    try {
      if (!rewriter.strip_orders_in(marker.value())) break;
      rewriter.remove_marker(marker.key());
      if (shared_log != nullptr) recent.add(marker.value());
    } catch (const std::runtime_error&) {
      failure = std::current_exception();
    }
  }
  rewriter.commit();
  if (scrubs_again && rewriter.scrub_failure()) recent.are_due = true;
  if (failure) std::rethrow_exception(failure);
  if (const std::optional<Error>& error = rewriter.scrub_failure())
    throw std::runtime_error("they could not be removed from the shared log: " + error->message);
}

}  // namespace

PurgeCompactor::PurgeCompactor(LogStorage& storage, Checkpoints& checkpoints,
                               RecentErasures& recent, const Options& options)
    : storage_(storage),
      checkpoints_(checkpoints),
      recent_(recent),
      receipts_(storage.db),
      clock_(options.clock),
      shared_log_(options.shared_log),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void PurgeCompactor::run(const std::stop_token& stop) {
  using Time = std::chrono::steady_clock;
  pthread_setname_np(pthread_self(), "purge");
  // A step returns whether to pause after it.
  const auto run_if_due = [&stop](Time::time_point& due_at, const std::string& removes,
                                  const auto& step) {
    const Time::time_point began = Time::now();
    if (began < due_at) return;
    try {
      if (!step()) return;
    } catch (const std::exception& failure) {
      if (stop.stop_requested()) return;
      log_warning(removes + " stay on the disk for now: " + failure.what());
    }
    const Time::time_point now = Time::now();
    due_at = now + std::max<Time::duration>(kMinPause, kPauseToWorkRatio * (now - began));
  };
  Time::time_point finish_at;
  Time::time_point purge_at;
  Time::time_point drop_at;
  while (pause_for(kPollInterval, stop)) {
    run_if_due(finish_at, "erased details",
               [&] { return finish_erasures(storage_, shared_log_, recent_, stop), false; });
    run_if_due(purge_at, "erased details", [&] { return purge(stop); });
    run_if_due(drop_at, "expired receipts", [&] { return receipts_.drop_expired(clock_(), stop); });
  }
}

bool PurgeCompactor::purge(const std::stop_token& stop) {
  kv::Database& db = storage_.db;
  std::map<std::uint64_t, std::pair<std::uint64_t, std::uint64_t>> ranges;  // first and last
  std::size_t commits = 0;
  kv::Deletions done;
  for (kv::Cursor marker = db.scan(storage_.state, kv::Range::with_prefix(kErasedPrefix));
       marker.valid(); marker.next(), ++commits) {
    for (ByteReader pages(marker.value()); !pages.at_end();) {
      const std::uint64_t page = pages.varint();
      auto& [first, last] = ranges.try_emplace(page / kPagesPerRange, page, page).first->second;
      first = std::min(first, page);
      last = std::max(last, page);
    }
    done.add(storage_.state, marker.key());
  }
  if (commits == 0 || !db.wait_for_older_snapshots(stop)) return false;

  db.flush();  // deletes the write-ahead log, which also has the old pages
  for (const auto& [range, pages] : ranges)
    db.compact(storage_.pages, {page_key(pages.first), page_key(pages.second + 1)}, stop);
  db.compact(storage_.state, kv::Range::with_prefix(kOpenPageKey), stop);
  if (!checkpoints_.wait_for_current(stop)) return false;  // they hold links to the old files
  db.local().erase(done);
  log_info("erased details have left the store's files");
  return true;
}

}  // namespace orderbase::embedded
