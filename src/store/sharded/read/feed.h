#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/sharded/tables/heads.h"
#include "store/sharded/tables/journal.h"
#include "store/sharded/tables/shards.h"
#include "store/store.h"

namespace orderbase::sharded {

// Merges the shards' journals into one feed. A cursor holds a position for each shard. Old changes
// are erased, so a feed from the start scans the orders first. Methods throw a Failure.
class Feed {
 public:
  struct ChangedIds {
    std::vector<OrderId> ids;
    std::string next_cursor;
    bool caught_up = false;
  };

  Feed(const Shards& shards, Heads& heads) : shards_(&shards), heads_(&heads) {}

  ChangePage changes(std::string_view cursor, std::size_t limit) const;
  // Reads the ids that changed between two cursors. It reads only the journals, even from the
  // start.
  ChangedIds changed_ids(std::string_view cursor, std::string_view until, std::size_t limit) const;
  ChangePage scan(std::string_view cursor, std::size_t limit) const;
  std::unique_ptr<ChangeFeed::Watch> watch(std::string_view cursor, std::function<void()> ready);

 private:
  struct ScanPosition;
  struct Cursor;
  class PageBuilder;
  // Consumes changes, and returns how many it took.
  using Take = std::function<std::size_t(Session&, std::span<const Change>)>;

  Cursor present() const;
  Cursor decode(std::string_view text) const;
  std::string encode(const Cursor& cursor) const;
  void scan_shard(ScanPosition& position, PageBuilder& builder) const;
  bool has_orders_from(ScanPosition position) const;
  bool advance(Cursor& cursor, const LastChanges& ends, std::size_t limit, const Take& take) const;

  const Shards* shards_;
  Heads* heads_;
};

}  // namespace orderbase::sharded
