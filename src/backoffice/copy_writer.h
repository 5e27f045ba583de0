#pragma once

#include <cstddef>
#include <filesystem>
#include <stop_token>
#include <vector>

#include "backoffice/backoffice.h"
#include "backoffice/schema.h"
#include "backoffice/sqlite.h"
#include "store/queries.h"

namespace orderbase::backoffice {

// Changes a copy that has its tables. Nothing shows before commit(), and destroying the writer
// undoes what came after the last one. After an exception it must be destroyed.
//
// Rollup rows are scattered over the file, so they are updated in batches. Until then the table
// `unrolled` has each changed order as the rollups count it, and reports make up the difference.
class CopyWriter {
 public:
  CopyWriter(const std::filesystem::path& file, const Options& options);

  const CopyState& state() const { return state_; }
  bool has_unrolled() const { return unrolled_ > 0; }

  // A state of an order that the stored one supersedes changes nothing.
  void apply(ChangePage page);
  void roll_up();
  // Moves the window on, and returns whether there may be more to drop.
  bool drop_before(Timestamp time);
  // The copy must have every change from before `current_at`.
  void commit(Timestamp current_at, const std::stop_token& stop);
  // Empties the write-ahead log if it holds erased details, unless a query still needs it.
  void forget_erased();

  // Returns the next few orders by id, or none at the end.
  std::vector<Order> orders_from(OrderId first);
  // For a copy that has all of the other's orders. Commits, and leaves nothing in the log.
  void take_over_from(const CopyState& other);

 private:
  // The terms to change, once all rows are written: other writes make FTS5 flush its buffer.
  struct Reindexing {
    const Order* order;
    std::string body_before;
  };

  void begin();
  void store(const Order& order, std::vector<Reindexing>& reindexing);
  void note_unrolled(OrderId id, std::string_view counted);
  void reindex(const Reindexing& change);

  std::filesystem::path file_;
  std::size_t memory_bytes_;
  std::size_t max_unrolled_;
  sql::Connection db_;
  CopyState state_;
  sql::Statement insert_;
  sql::Statement read_;
  sql::Statement update_;
  sql::Statement note_unrolled_;
  sql::Statement add_terms_;
  sql::Statement remove_terms_;
  std::size_t unrolled_;
  bool has_begun_ = false;
  bool has_erased_ = false;  // in this transaction
  bool log_has_erased_ = false;
};

}  // namespace orderbase::backoffice
