#include <atomic>
#include <map>

#include "store/contract/contract.h"

namespace orderbase {
namespace {

class Feed : public Contract {
 protected:
  std::string present() { return must(store().changes(ChangeFeed::kFromNow, 1)).next_cursor; }

  std::unique_ptr<ChangeFeed::Watch> watch(const std::string& cursor) {
    return store().watch(cursor, [this] {
      ++calls;
      calls.notify_all();
    });
  }

  std::atomic<int> calls = 0;
};

ON_EVERY_STORE(Feed);

TEST_P(Feed, AnEmptyStoreGivesACursorThatWorks) {
  const ChangePage page = must(store().changes(ChangeFeed::kFromStart, 10));
  EXPECT_TRUE(page.orders.empty());
  EXPECT_TRUE(page.caught_up);
  EXPECT_FALSE(page.next_cursor.empty());
  for (const char c : page.next_cursor) {
    EXPECT_TRUE(std::isalnum(c) != 0 || std::string_view("-._~").find(c) != std::string_view::npos);
  }
  const Order order = put(create());
  EXPECT_EQ(describe(changes_since(page.next_cursor)), Lines{describe(order)});
}

TEST_P(Feed, DeliversEveryOrderAtItsLastVersionInPagesOfAnySize) {
  const std::vector<OrderId> ids = put_all(std::vector<Command>(300, create()));
  for (std::size_t i = 0; i < ids.size(); i += 30) put(PatchOrder{.id = ids[i], .status = "paid"});
  for (const std::size_t limit : {1, 7, 1000}) {
    std::map<OrderId, std::uint32_t> highest;
    for (const Order& order : changes_since("", limit)) {
      highest[order.id] = std::max(highest[order.id], order.version());
    }
    ASSERT_EQ(highest.size(), ids.size());
    for (std::size_t i = 0; i < ids.size(); ++i) EXPECT_EQ(highest[ids[i]], i % 30 == 0 ? 2U : 1U);
  }
}

TEST_P(Feed, NowSkipsThePastAndItsCursorSurvivesARestart) {
  const OrderId id = put_all({create({.ref = "r"}), create()}).at(0);
  const std::string cursor = present();
  put_all({create({.ref = "r"}), PatchOrder{.id = id}});
  EXPECT_TRUE(changes_since(cursor).empty());
  const Order paid = put(PatchOrder{.id = id, .status = "paid"});
  reopen();
  EXPECT_EQ(describe(changes_since(cursor)), Lines{describe(paid)});
}

TEST_P(Feed, RefusesACursorThatItDidNotGive) {
  put(create());
  for (const std::string& cursor : Lines{"yesterday", "00", present() + "0"}) {
    EXPECT_EQ(fault_of(store().changes(cursor, 10)), "invalid_parameter cursor") << cursor;
  }
  Driver other(GetParam());
  other.put(create());
  EXPECT_EQ(code_of(other.store().changes(present(), 10)), "cursor_expired");
}

TEST_P(Feed, AWatchBehindThePresentIsReady) {
  const std::string cursor = present();
  put(create());
  const auto waiting = watch(cursor);
  calls.wait(0);
  EXPECT_EQ(changes_since(cursor).size(), 1U);
}

TEST_P(Feed, AWatchFiresOnceAfterAConcurrentChange) {
  const std::string cursor = present();
  auto waiting = watch(cursor);
  EXPECT_EQ(calls, 0);
  store().write({.commands = {create()}}, [](const BatchResult&) {});
  calls.wait(0);
  EXPECT_EQ(changes_since(cursor).size(), 1U);
  put(create());
  put(create());
  waiting.reset();
  EXPECT_EQ(calls, 1);
}

TEST_P(Feed, ADestroyedWatchNeverFires) {
  watch(present()).reset();
  put(create());
  close();
  EXPECT_EQ(calls, 0);
}

}  // namespace
}  // namespace orderbase
