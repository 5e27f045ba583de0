#pragma once

#include <cstddef>
#include <cstdint>
#include <future>
#include <stdexcept>
#include <stop_token>
#include <string_view>

#include "kv/database.h"
#include "store/embedded/log.h"
#include "store/embedded/open.h"
#include "store/embedded/tables.h"
#include "store/embedded/tree_writer.h"

namespace orderbase::embedded {

// Thrown by long work that was asked to stop.
class Stopped : public std::runtime_error {
 public:
  Stopped() : std::runtime_error("the work was stopped before it finished") {}
};

struct IndexSettings {
  std::uint64_t generation = 0;
  std::uint64_t ref_seed = 0;
  std::size_t tail_bytes = 0;
  TreeShape tree;
};

// One generation of all that is derived from the log: refs, pointers and the parties' trees. Each
// flush stores the position that it covers, and a restart replays the log from there. For one
// thread at a time.
class Index {
 public:
  Index(kv::Database& db, const Vocabulary& vocabulary, const IndexSettings& settings);

  const IndexSettings& settings() const { return settings_; }
  Tables& tables() { return tables_; }
  TreeWriter& trees() { return trees_; }
  void set_tail_bytes(std::size_t bytes) { settings_.tail_bytes = bytes; }

  // Takes the log's records in order, each once. The key of its ref may be left out.
  void apply(const Record& record, std::string_view known_ref_key = {});
  // Applies the records that it lacks, and returns how many of them created an order.
  std::uint64_t catch_up(const LogView& log, const std::stop_token& stop = {});

  Position end() const { return end_; }
  // Tells it the position after all that it has applied.
  void reach(Position end) { end_ = end; }
  // A store that is idle flushes a smaller tail, to give its memory to reads.
  bool is_due_for_flush(bool idle = false) const;
  // All that was applied must be durable, and have been reached.
  std::shared_future<StoredTables> start_flush();

 private:
  struct Checkpoint {
    Position position = 0;
    std::uint64_t next_node_id = 1;
  };

  static Checkpoint read_checkpoint(const TablesView& tables);
  void add_ref(OrderId id, std::string_view key);

  const Vocabulary& vocabulary_;
  IndexSettings settings_;
  Tables tables_;
  Checkpoint opened_at_;
  TreeWriter trees_;
  Position end_;
  std::string run_;  // kept for its memory
  std::size_t unflushed_bytes_ = 0;
};

}  // namespace orderbase::embedded
