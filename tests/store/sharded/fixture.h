#pragma once

#include <gtest/gtest.h>

#include "orders/decide.h"
#include "store/harness/driver.h"
#include "store/harness/sharded_stores.h"
#include "store/sharded/tables/shards.h"

namespace orderbase::sharded {

// Returns the state in which another store has an order that was paid there in time. It replaces an
// expiry that is version 2.
inline Order paid_before_expiry(const Order& open) {
  Facts facts{.stored = open, .now = open.created_at};
  facts.stored->awaits_expiry = false;
  return must(decide(PatchOrder{.id = open.id, .status = "paid"}, std::move(facts), {})).order;
}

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

  // Returns the first name with this stem that is in the shard.
  std::string name_in(Shard shard, const std::string& stem) const {
    for (int number = 0;; ++number) {
      std::string name = stem + std::to_string(number);
      if (shards.of_name(name) == shard) return name;
    }
  }

  // Opens the same store again, as another server would.
  std::unique_ptr<Store> other_server() { return must(open_unsettled(opening(), shards.shape)); }

  // Returns the party's balances, each with what is held.
  Lines funds(const std::string& party) {
    return describe(accounts_all({.prefix = party, .limit = 100}));
  }

  std::unique_ptr<Engine> engine;
  Shards shards;
};

}  // namespace orderbase::sharded
