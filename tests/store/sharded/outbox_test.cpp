#include "store/sharded/outbox.h"

#include <gtest/gtest.h>

namespace orderbase::sharded {
namespace {

Outbox::Letter letter_about(OrderId id, Mark mark, std::size_t bytes = 1) {
  return {mark, std::make_shared<const Order>(Order{.id = id}), bytes};
}

TEST(Outbox, AnswersOnlyForTheChangeThatStoredAnOrder) {
  Outbox outbox;
  outbox.add({letter_about(7, {100, 1}), letter_about(7, {100, 2})});
  EXPECT_NE(outbox.find(7, {100, 2}).order, nullptr);
  EXPECT_EQ(outbox.find(7, {100, 1}).order, nullptr);
  EXPECT_EQ(outbox.find(7, {101, 2}).order, nullptr) << "that is of another history";
  EXPECT_EQ(outbox.find(8, {100, 2}).order, nullptr);
}

TEST(Outbox, ForgetsTheOldestWhenItIsFull) {
  Outbox outbox;
  for (OrderId id = 1; id <= 40; ++id) outbox.add({letter_about(id, {0, id}, 1 << 20)});
  EXPECT_EQ(outbox.find(8, {0, 8}).order, nullptr);
  EXPECT_NE(outbox.find(9, {0, 9}).order, nullptr);
}

}  // namespace
}  // namespace orderbase::sharded
