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

#include "kv/database.h"
#include "store/embedded/page.h"
#include "store/embedded/page_cache.h"
#include "store/embedded/record.h"
#include "store/embedded/vocabulary.h"

// The log holds every version of every order, in the order of their commits. It is both the
// record store and the change feed. A closed page is one RocksDB value, which only an erasure
// writes again; the open page is written by each commit, under a key of its own. Pages are
// numbered without gaps, but for the skips that the log records, so a reader notices a lost one.
namespace orderbase::embedded {

// The pages from `first` up to, and without, `end`.
struct PageRange {
  std::uint64_t first;
  std::uint64_t end;
};

// Thrown for pages that the log once had.
class LostPages : public std::runtime_error {
 public:
  explicit LostPages(PageRange lost);

  PageRange pages;
};

// What the writer and all readers of a log share.
struct LogStorage {
  LogStorage(kv::Database& database, std::size_t cache_bytes);

  // A closed page, read past the cache. A skipped one is empty.
  Page read_page(std::uint64_t number) const;
  // For pages that a read did not find. Throws unless the log has skipped them.
  void check_skipped(PageRange missing) const;

  kv::Database& db;
  kv::Family pages;
  kv::Family state;
  PageCache cache;
  Vocabulary vocabulary;
  // Commits with an erasure whose orders' earlier records may still have their details.
  std::atomic<std::size_t> unfinished_erasures = 0;
};

// The log up to one moment. Safe from any thread. Reads throw kv::Failure or MalformedBytes.
class LogView {
 public:
  // Returns whether to go on.
  using Visitor = std::function<bool(Record)>;

  // No record is at or past it yet, and all later ones will be.
  Position end() const { return recent_.back().end(); }
  const Vocabulary& vocabulary() const { return storage_->vocabulary; }
  PageCache& cache() const { return storage_->cache; }
  // If it returns false, a scan that starts afterwards finds no details that were erased by end().
  bool has_unfinished_erasures() const { return storage_->unfinished_erasures > 0; }

  std::optional<Record> find(Position position) const;
  // For a position that derived data names, where no record means damage.
  Record at(Position position) const;
  void scan(Position from, const Visitor& visit) const;

 private:
  friend class LogWriter;
  LogView(LogStorage& storage, Page open_page);

  std::string record_bytes(Position position) const;
  bool scan_page(const Page& page, Position from, const Visitor& visit) const;

  LogStorage* storage_;
  std::deque<Page> recent_;  // those that RocksDB may lack; the last is open
};

// Collects records for the next commit. For one thread.
class LogWriter {
 public:
  LogWriter(LogStorage& storage, std::size_t page_bytes, Position first_position);

  // Records where the log starts, if that is not known. One in format 1 recorded no skips, so all
  // its pages up to now count as one.
  void record_start();
  // Durably gives up the open page, and the lost ones just before it. The writer is of no use
  // afterwards.
  void give_up(PageRange lost);

  // With the records that are not committed yet.
  const LogView& pending() const { return pending_; }
  // A copy for other threads, which may use it once all its records are committed.
  LogView view() const;

  // Gives the record its position and, if it is the order's first, the order its id. A restored
  // order has one, and all later positions lie past its sequence.
  void append(Record& record, std::string_view known_items);
  // All later positions lie past this one.
  void skip_past(Position position);
  // Drops the unsealed records from `position` on, which was the end() at some time.
  void truncate(Position position);

  std::size_t unsealed_bytes() const { return unsealed_bytes_; }
  // The changes that store the records since the last call, whose changes must be committed by
  // now. Null if there are no such records.
  std::unique_ptr<kv::Batch> seal();
  // Lets go of the sealed pages, which must be committed by now.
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
  std::vector<Erasure> erasures_;  // among the unsealed records
};

}  // namespace orderbase::embedded
