#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/sharded/heads.h"
#include "store/sharded/journal.h"
#include "store/sharded/shards.h"
#include "store/store.h"

namespace orderbase::sharded {

// The shards' journals as one feed. A cursor has a position in each. Since old changes are erased,
// a feed from the start first scans the orders. All of it throws a Failure.
class Feed {
 public:
  struct ChangedIds {
    std::vector<OrderId> ids;
    std::string next_cursor;
    bool caught_up = false;
  };

  Feed(const Shards& shards, Heads& heads) : shards_(&shards), heads_(&heads) {}

  ChangePage changes(std::string_view cursor, std::size_t limit) const;
  // It has caught up at `until`, a later cursor. From the start it reads the journals, and no scan.
  ChangedIds changed_ids(std::string_view cursor, std::string_view until, std::size_t limit) const;
  ChangePage scan(std::string_view cursor, std::size_t limit) const;
  std::unique_ptr<ChangeFeed::Watch> watch(std::string_view cursor, std::function<void()> ready);

 private:
  struct ScanPlace;
  struct Cursor;
  class PageBuilder;
  // Returns how many of the changes it took.
  using Take = std::function<std::size_t(Session&, std::span<const Change>)>;

  Cursor present() const;
  Cursor decode(std::string_view text) const;
  std::string encode(const Cursor& cursor) const;
  void scan_shard(ScanPlace& place, PageBuilder& builder) const;
  bool has_orders_from(ScanPlace place) const;
  bool advance(Cursor& cursor, const LastChanges& ends, std::size_t limit, const Take& take) const;

  const Shards* shards_;
  Heads* heads_;
};

}  // namespace orderbase::sharded
