#include "orders/limits.h"
#include "store/contract/contract.h"

namespace orderbase {
namespace {

CONTRACT_SUITE(Tags);

Lines refs_tagged(Driver& driver, const OrderFilter& filter) {
  Lines refs;
  for (const Order& order : driver.list_all({.filter = filter, .limit = 2}))
    refs.push_back(order.ref.value());
  return refs;
}

TEST_P(Tags, ListOrdersOfAnyPartiesWithAnyFilter) {
  put_all({create({.ref = "1", .created_at = 30, .tags = Lines{"pi_1", "box"}}),
           create({.ref = "2", .buyer = "bob", .created_at = 10, .tags = Lines{"box"}}),
           create({.ref = "3",
                   .seller = "mill",
                   .status = "paid",
                   .created_at = 20,
                   .tags = Lines{"box"}}),
           create({.ref = "box", .tags = Lines{"boxes"}})});
  reopen();
  EXPECT_EQ(refs_tagged(*this, {.tag = "box"}), (Lines{"1", "3", "2"}));
  EXPECT_EQ(refs_tagged(*this, {.buyer = "ann", .tag = "box"}), (Lines{"1", "3"}));
  EXPECT_EQ(refs_tagged(*this, {.ref = "2", .tag = "box"}), Lines{"2"});
  EXPECT_EQ(refs_tagged(*this, {.created = {10, 30}, .tag = "box"}), (Lines{"3", "2"}));
  EXPECT_EQ(describe(must(store().counts({.tag = "box"}, CountBy::kStatus))),
            (Lines{"paid 1", "pending 2"}));
  EXPECT_EQ(total({.ref = "box"}), 1U);
  EXPECT_EQ(total({.tag = "1"}), 0U);
}

TEST_P(Tags, APatchReplacesThemInAnyStatusAndAnErasureKeepsThem) {
  const CreateOrder original = create({.ref = "A", .status = "refunded", .tags = Lines{"a", "b"}});
  const OrderId id = put(original).id;
  EXPECT_EQ(effect_of(PatchOrder{.id = id, .tags = Lines{"b", "a"}}), "unchanged");
  ASSERT_EQ(total({.tag = "a"}), 1U);
  put(PatchOrder{.id = id, .tags = Lines{"c", "b"}});
  EXPECT_EQ(put(EraseOrder{id}).tags, (Lines{"c", "b"}));
  EXPECT_EQ(total({.tag = "a"}), 0U);
  EXPECT_EQ(describe(list_all({.filter = {.tag = "b"}})), Lines{describe(get(id))});
  EXPECT_EQ(effect_of(original), "unchanged");
  EXPECT_EQ(effect_of(create({.ref = "A", .status = "refunded", .tags = Lines{"c", "b"}})),
            "ref_conflict");
  put(PatchOrder{.id = id, .tags = Lines()});
  reopen();
  EXPECT_EQ(total({.tag = "b"}), 0U);
}

TEST_P(Tags, AreAtMostSixteenDistinctNames) {
  Lines tags;
  while (tags.size() < kMaxTags) tags.push_back(std::to_string(tags.size()));
  put(create({.tags = tags}));
  EXPECT_EQ(total({.tag = tags.back()}), 1U);
  tags.emplace_back("one more");
  EXPECT_TRUE(mentions(send(create({.tags = tags})), "16"));
  EXPECT_EQ(effect_of(create({.tags = Lines{"a", "a"}})), "invalid_parameter");
  EXPECT_EQ(effect_of(create({.tags = Lines{""}})), "invalid_parameter");
}

}  // namespace
}  // namespace orderbase
