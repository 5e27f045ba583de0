#include "store/sharded/tables/recent_orders.h"

#include <gtest/gtest.h>

namespace orderbase::sharded {
namespace {

RecentOrders::Entry entry_for(OrderId id, JournalMark mark, std::size_t bytes = 1) {
  return {mark, std::make_shared<const Order>(Order{.id = id}), bytes};
}

TEST(RecentOrders, AnswersOnlyForTheChangeThatStoredAnOrder) {
  RecentOrders recent_orders;
  recent_orders.add({entry_for(7, {100, 1}), entry_for(7, {100, 2})});
  EXPECT_NE(recent_orders.find(7, {100, 2}).order, nullptr);
  EXPECT_EQ(recent_orders.find(7, {100, 1}).order, nullptr);
  EXPECT_EQ(recent_orders.find(7, {101, 2}).order, nullptr) << "that is of another history";
  EXPECT_EQ(recent_orders.find(8, {100, 2}).order, nullptr);
}

TEST(RecentOrders, ForgetsTheOldestWhenItIsFull) {
  RecentOrders recent_orders;
  for (OrderId id = 1; id <= 40; ++id) recent_orders.add({entry_for(id, {0, id}, 1 << 20)});
  EXPECT_EQ(recent_orders.find(8, {0, 8}).order, nullptr);
  EXPECT_NE(recent_orders.find(9, {0, 9}).order, nullptr);
}

}  // namespace
}  // namespace orderbase::sharded
