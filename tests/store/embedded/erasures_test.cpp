// Tests the background work that follows an erasure's reply.

#include <algorithm>

#include <gtest/gtest.h>

#include "kv/database.h"
#include "store/embedded/fragile_disk.h"
#include "store/embedded/keys.h"
#include "store/embedded/table_damage.h"
#include "store/harness/driver.h"

namespace orderbase::embedded {
namespace {

class LongErasure : public testing::Test {
 protected:
  // Each version stays large without its detail, so that rewriting them takes several commits.
  OrderId order_with_versions(int versions, std::size_t name_bytes) {
    const std::string name(name_bytes, 'n');
    Items items;
    for (int i = 0; i < 100; ++i) items.push_back({.name = name});
    const OrderId id = driver.put(create({.items = items, .detail = R"({"secret":0})"})).id;
    for (int version = 1; version < versions; ++version)
      driver.put(PatchOrder{.id = id, .detail = R"({"secret":)" + std::to_string(version) + "}"});
    return id;
  }

  bool feed_has_secret() {
    return std::ranges::any_of(driver.changes_since(""), [](const Order& order) {
      return order.detail.find("secret") != std::string::npos;
    });
  }

  int pages_with_secret() {
    const std::shared_ptr<kv::Database> db = database.lock();
    int pages = 0;
    for (auto at = db->scan(db->family(kv::Usage::kSequential, kLogFamily), {}); at.valid();
         at.next()) {
      pages += at.value().find("secret") == std::string_view::npos ? 0 : 1;
    }
    return pages;
  }

  FragileDisk disk;
  rocksdb::Env* env = nullptr;
  std::weak_ptr<kv::Database> database;
  Driver driver{{"own database", [this](const Opening& opening) -> Result<std::unique_ptr<Store>> {
                   const Options options{.folder = opening.folder, .env = env};
                   const std::shared_ptr<kv::Database> db = TRY(open_database(options));
                   database = db;
                   return open_store(options, db);
                 }}};
};

TEST_F(LongErasure, APowerCutHalfwayShowsNoDetailAndTheNextStartFinishesIt) {
  env = disk.env();
  constexpr int kVersions = 60;
  driver.put(EraseOrder{order_with_versions(kVersions, 400)});
  disk.cut_power_in(FragileDisk::Activity::kLog, 3);
  EXPECT_FALSE(feed_has_secret());
  ASSERT_TRUE(eventually([&] { return disk.cut_at().has_value(); }));
  driver.close();
  Prng prng(1);
  disk.restore_power(prng);

  must(driver.open());
  EXPECT_FALSE(feed_has_secret());
  EXPECT_TRUE(eventually([&] { return pages_with_secret() == 0; }));
  driver.reopen();
  EXPECT_FALSE(feed_has_secret());
  EXPECT_EQ(driver.changes_since("").size(), kVersions + 1U);
  EXPECT_EQ(driver.differences(), Lines{});
}

// This shows that other writes do not wait for the earlier versions to be read.
TEST_F(LongErasure, IsAnsweredWithoutReadingTheEarlierVersions) {
  const OrderId id = order_with_versions(10, 400);
  driver.close();
  const std::filesystem::path folder = driver.opening().folder;
  std::vector<TableFile> tables = split_into_small_tables(folder);
  std::erase_if(tables, [](const TableFile& table) { return table.family != "sequential/log"; });
  flip_byte(folder / "rocksdb" / tables.at(3).name, 100);
  EXPECT_EQ(driver.effect_of(EraseOrder{id}), "updated");
  EXPECT_EQ(driver.get(id).detail, "");
}

TEST_F(LongErasure, LeavesLaterDetailsAndOtherOrdersInItsPages) {
  const OrderId other = driver.put(create({.buyer = "bob", .detail = R"({"kept":1})"})).id;
  const OrderId id = order_with_versions(3, 1);
  driver.put(EraseOrder{id});
  driver.put(PatchOrder{.id = id, .detail = R"({"later":1})"});
  const Lines before = describe(driver.changes_since(""));
  EXPECT_FALSE(feed_has_secret());
  EXPECT_TRUE(eventually([&] { return pages_with_secret() == 0; }));
  driver.reopen();
  EXPECT_EQ(describe(driver.changes_since("")), before);
  EXPECT_EQ(driver.changes_since("").back().detail, R"({"later":1})");
  EXPECT_EQ(driver.get(other).detail, R"({"kept":1})");
}

TEST_F(LongErasure, KeepsKeysOnlyInTheNewVersionAndRemovesReasons) {
  const OrderId id =
      driver.put(create({.status = "paid", .detail = R"({"secret":1,"country":"secret isles"})"}))
          .id;
  driver.put(RefundOrder{.id = id, .ref = "r", .amount = decimal("1"), .reason = "a secret"});
  const auto texts_in_feed = [this] {
    Lines texts;
    for (const Order& order : driver.changes_since(""))
      texts.push_back(order.detail + (order.refunds.empty() ? "" : order.refunds[0].reason));
    return texts;
  };
  driver.put(EraseOrder{id, {"country"}});
  EXPECT_EQ(texts_in_feed(), (Lines{"", "", R"({"country":"secret isles"})"}));
  // The kept key is not counted, because it is in the open page.
  EXPECT_TRUE(eventually([&] { return pages_with_secret() == 0; }));
  driver.reopen();
  EXPECT_EQ(texts_in_feed(), (Lines{"", "", R"({"country":"secret isles"})"}));

  driver.put(EraseOrder{id});
  EXPECT_EQ(texts_in_feed(), Lines(4, ""));
  EXPECT_TRUE(eventually([&] { return pages_with_secret() == 0; }));
}

}  // namespace
}  // namespace orderbase::embedded
