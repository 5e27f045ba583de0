#pragma once

#include <gtest/gtest.h>

#include "store/harness/driver.h"
#include "store/harness/sharded_stores.h"
#include "store/sharded/tables/shards.h"

namespace orderbase::sharded {

// A store whose relay runs only when the test says so, and direct access to its tables.
class ShardedTest : public testing::Test, public Driver {
 protected:
  explicit ShardedTest(const SummaryShape& shape = {})
      : Driver({"sharded",
                [shape](const Opening& opening) { return open_unsettled(opening, shape); }}),
        engine(open_engine(opening())),
        shards{*engine, nullptr, shape} {}

  void settle() { must(store().settle({})); }

  Rows rows_of(Shard shard, const Table& table) const {
    return engine->read(shard, ReadMode::kLatest)->read(Scan{&table, {}, 1'000'000});
  }

  template <typename Edit>
  void edit(Shard shard, const Edit& change) const {
    const std::unique_ptr<Transaction> transaction = engine->write(shard);
    change(*transaction);
    transaction->commit();
  }

  // Returns a name that is in another shard than `name`.
  std::string apart_from(std::string_view name) const {
    std::string other = "p";
    while (shards.of_name(other) == shards.of_name(name)) other += "p";
    return other;
  }

  std::unique_ptr<Engine> engine;
  Shards shards;
};

}  // namespace orderbase::sharded
