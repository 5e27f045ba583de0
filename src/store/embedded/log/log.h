#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "kv/commit_log.h"
#include "kv/database.h"
#include "store/embedded/log/dictionary.h"
#include "store/embedded/log/page.h"
#include "store/embedded/log/page_cache.h"
#include "store/embedded/log/record.h"

// This folder owns the log: every version of every order, in commit order. The log is both the
// record store and the change feed. The writer thread appends to it, and any thread reads it
// through a LogView. A crash loses only records whose commit had not returned.
//
// A closed page is one RocksDB value, which only an erasure rewrites. Each commit rewrites the open
// page, under a key of its own. Page numbers have no gaps except for recorded skips, so a reader
// notices a lost page.
namespace orderbase::embedded {

// The pages in [first, end).
struct PageRange {
  std::uint64_t first;
  std::uint64_t end;
};

// Thrown when pages are missing that the log did not skip.
class LostPages : public std::runtime_error {
 public:
  explicit LostPages(PageRange lost);

  PageRange pages;
};

// What the writer and all readers of a log share.
struct LogStorage {
  LogStorage(kv::Database& database, std::size_t cache_bytes);

  // Reads a closed page, bypassing the cache. A skipped page is empty.
  Page read_page(std::uint64_t number) const;
  // Throws LostPages unless the log skipped these pages, which a read did not find.
  void check_skipped(PageRange missing) const;
  // Counts the stored markers of erasures that it does not know yet.
  void count_new_erasures();

  kv::Database& db;
  kv::Family pages;
  kv::Family state;
  PageCache cache;
  Dictionaries dictionaries;
  // The number of erasing commits whose orders' earlier records may still have details.
  std::atomic<std::size_t> unfinished_erasures = 0;
  // The markers up to this position have been counted, and the dictionaries can read their records.
  std::atomic<Position> counted_erasures_end = 0;
};

// The end of the committed log.
Position stored_log_end(kv::Database& db);

// The log up to a fixed end. Safe from any thread. Reads throw kv::Failure or MalformedBytes.
class LogView {
 public:
  // Returns whether to go on.
  using Visitor = std::function<bool(Record)>;

  // All records in this view lie below this position, and all later ones at or above it.
  Position end() const { return recent_.back().end(); }
  const Dictionaries& dictionaries() const { return storage_->dictionaries; }
  PageCache& cache() const { return storage_->cache; }
  // If this is false, a scan that starts afterwards finds no details that were erased before end().
  bool has_unfinished_erasures() const { return storage_->unfinished_erasures > 0; }

  std::optional<Record> find(Position position) const;
  // Throws if there is no such record. Use it for positions that come from the index.
  Record at(Position position) const;
  void scan(Position from, const Visitor& visit) const;

 private:
  friend class LogWriter;
  LogView(LogStorage& storage, Page open_page);

  std::string record_bytes(Position position) const;
  bool scan_page(const Page& page, Position from, const Visitor& visit) const;

  LogStorage* storage_;
  std::deque<Page> recent_;  // pages that may not be committed yet; the last is the open one
};

// Collects records for the next commit. Only one thread may use it.
class LogWriter {
 public:
  LogWriter(LogStorage& storage, std::size_t page_bytes, Position first_position);

  // Stores a skip over the pages before the log's start, unless it has one. Format 1 recorded no
  // skips, so in such a log the skip covers all existing pages.
  void record_start();
  // Commits a skip over the lost pages and the open page that follows them. This writer must not be
  // used afterwards.
  void skip_lost_pages(PageRange lost);

  // Takes in what another server has committed. Everything appended here must have been committed.
  void reload();

  // The log including its uncommitted records.
  const LogView& pending() const { return pending_; }
  // A copy for other threads, which may use it once all its records are committed.
  LogView view() const;

  // Sets the record's position and, for a new order, its id. A restored order keeps its id, and the
  // log skips ahead so that no later order can get the same one.
  void append(Record& record, std::string_view known_items);
  // Skips pages so that all later records lie above `position`.
  void skip_past(Position position);
  // Drops the unsealed records from `position` on, which must be an earlier end().
  void truncate(Position position);

  std::size_t unsealed_bytes() const { return unsealed_bytes_; }
  // Returns the batch that stores the records appended since the last call, or null if there are
  // none. The previous batch must have been committed.
  std::unique_ptr<kv::WriteBatch> seal();
  // Frees the sealed pages, which must have been committed.
  void release_committed();

 private:
  struct Erasure {
    Position position;
    Position previous;
  };

  Page& open_page() { return pending_.recent_.back(); }
  void close_page(std::uint64_t skipped_pages = 0);

  LogStorage& storage_;
  std::size_t page_bytes_;
  LogView pending_;
  Position sealed_end_;
  std::size_t unsealed_bytes_ = 0;
  std::string encoded_;
  std::vector<Erasure> erasures_;  // those in the unsealed records
};

}  // namespace orderbase::embedded
