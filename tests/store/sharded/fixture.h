#pragma once

#include <gtest/gtest.h>

#include "store/harness/driver.h"
#include "store/harness/sharded_stores.h"
#include "store/sharded/shards.h"

namespace orderbase::sharded {

// A store whose relay runs only when a test says so, and a second way into its tables.
class ShardedTest : public testing::Test, public Driver {
 protected:
  explicit ShardedTest(const Shape& shape = {})
      : Driver({"sharded",
                [shape](const Opening& opening) { return open_unsettled(opening, shape); }}),
        engine(open_engine(opening())),
        shards{*engine, nullptr, shape} {}

  void settle() { must(store().settle({})); }

  Rows rows_of(Shard shard, const Table& table) const {
    return engine->read(shard, View::kLatest)->read(Scan{&table, {}, 1'000'000});
  }

  template <typename Edit>
  void edit(Shard shard, const Edit& change) const {
    const std::unique_ptr<Transaction> transaction = engine->write(shard);
    change(*transaction);
    transaction->commit();
  }

  // A name that is in another shard than this one.
  std::string apart_from(std::string_view name) const {
    std::string other = "p";
    while (shards.of_name(other) == shards.of_name(name)) other += "p";
    return other;
  }

  std::unique_ptr<Engine> engine;
  Shards shards;
};

}  // namespace orderbase::sharded
