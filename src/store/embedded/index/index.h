#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <stdexcept>
#include <stop_token>
#include <string_view>

#include "kv/database.h"
#include "store/embedded/log/log.h"
#include "store/embedded/options.h"
#include "store/embedded/table/tables.h"
#include "store/embedded/tree/writer.h"

// This folder owns the index: it turns each record of the log into changes to the refs, the
// pointers and the trees. The writer thread updates the live index, and a verify or a
// rebuild fills a second one. Each flush stores the log position that it covers. A crash loses the
// later changes, and a restart replays the log from there.
namespace orderbase::embedded {

// Thrown by long work that was asked to stop.
class Stopped : public std::runtime_error {
 public:
  Stopped() : std::runtime_error("the work was stopped before it finished") {}
};

struct IndexSettings {
  std::uint64_t generation = 0;
  std::uint64_t ref_seed = 0;
  std::size_t memtable_bytes = 0;
  TreeShape tree;
};

// One generation of the index. Only one thread at a time may use it.
class Index {
 public:
  Index(kv::Database& db, const Dictionaries& dictionaries, const IndexSettings& settings);

  const IndexSettings& settings() const { return settings_; }
  Tables& tables() { return tables_; }
  TreeWriter& trees() { return trees_; }
  void set_memtable_bytes(std::size_t bytes) { settings_.memtable_bytes = bytes; }

  // Must be given each record of the log once, in order. `known_ref_key` saves hashing the ref.
  void apply(const Record& record, std::string_view known_ref_key = {});
  // Applies the records that the index lacks, and returns how many of them created an order.
  // `on_new_ref` gets the key of each ref that they add.
  std::uint64_t catch_up(const LogView& log, const std::stop_token& stop = {},
                         const std::function<void(std::string_view)>& on_new_ref = {});

  Position end() const { return end_; }
  // Sets the log position that the applied records reach, which the next flush stores.
  void set_end(Position end) { end_ = end; }
  // An idle store flushes a smaller memtable, to give its memory back to the page cache.
  bool is_due_for_flush(bool idle = false) const;
  // Every applied record must be committed, and covered by set_end().
  std::shared_future<StoredTables> start_flush();

 private:
  struct Checkpoint {
    Position position = 0;
    std::uint64_t next_node_id = 1;
  };

  static Checkpoint read_checkpoint(const TablesView& tables);
  void add_ref(OrderId id, std::string_view key);

  const Dictionaries& dictionaries_;
  IndexSettings settings_;
  Tables tables_;
  Checkpoint opened_at_;
  TreeWriter trees_;
  Position end_;
  std::string run_;  // a buffer, reused to save allocations
  std::size_t unflushed_bytes_ = 0;
};

}  // namespace orderbase::embedded
