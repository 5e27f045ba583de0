// Legs, tags and expiries in the copy.

#include <gtest/gtest.h>

#include "backoffice/copy_writer.h"
#include "backoffice/office.h"
#include "orders/order_json.h"

namespace orderbase::backoffice {
namespace {

class CopiedMoney : public testing::Test, public Office {
 protected:
  Lines refs_tagged(const std::string& tag) {
    SearchQuery query;
    query.filter.tag = tag;
    Lines refs;
    for (const Order& order : must(search(query)).orders) refs.push_back(order.ref.value());
    return refs;
  }

  static std::string exported(const Order& order) {
    std::string text;
    json::Writer out(text);
    write_exported(out, order);
    return text;
  }
};

TEST_F(CopiedMoney, LegsAreInItsRowsAndInNoReport) {
  const std::vector<LegRequest> legs{{.name = "fee", .to = "platform", .amount = Decimal(1)},
                                     {"stock", "shelf", "sold", "MUG", Decimal(2)}};
  put(create({.ref = "plain", .status = "paid"}));
  put(create({.ref = "paid", .status = "paid", .legs = legs}));
  put(create(
      {.ref = "held", .hold = true, .expires_at = 2 * kNow, .legs = legs, .tags = Lines{"a"}}));
  EXPECT_EQ(must(report({})), Lines{"GBP 3 30.00 20.00 0"});
  // One order's memory is used for each row in turn, so nothing of a row may stay in the next.
  for (const Order& order : must(search({})).orders)
    EXPECT_EQ(exported(order), exported(get(order.id)));
  EXPECT_EQ(must(search({})).orders.size(), 3);
  SearchQuery by_party;
  by_party.filter.party = "platform";
  EXPECT_TRUE(must(search(by_party)).orders.empty());
}

TEST_F(CopiedMoney, ATagFiltersSearchesAndReportsUntilItIsReplaced) {
  const OrderId id = put(create({.ref = "first", .tags = Lines{"pi_1", "gift"}})).id;
  // Enough for a search to consult the index.
  put_all(std::vector<Command>(1000, create({.amount = "1", .tags = Lines{"other"}})));
  ReportQuery gifts;
  gifts.filter.tag = "gift";
  EXPECT_EQ(refs_tagged("pi_1"), Lines{"first"});
  EXPECT_EQ(refs_tagged("pi"), Lines{});
  EXPECT_EQ(must(report(gifts)), Lines{"GBP 1 10.00 0 0"});
  put(PatchOrder{.id = id, .tags = Lines{"pi_2"}});
  EXPECT_EQ(refs_tagged("pi_1"), Lines{});
  EXPECT_EQ(refs_tagged("pi_2"), Lines{"first"});
  EXPECT_EQ(must(report(gifts)), Lines{});
}

TEST_F(CopiedMoney, APaymentReplacesAnExpiryWhicheverComesLast) {
  const OrderId id = put(create({.expires_at = kNow})).id;
  const Order expired = put(ExpireOrder{id});
  ASSERT_EQ(must(report({})), Lines{"GBP 1 10.00 0 0"});
  Order paid = expired;
  paid.history.back() = {.at = kNow, .status = "paid", .settled = paid.amount};
  put(RestoreOrder{paid});
  EXPECT_EQ(must(report({})), Lines{"GBP 1 10.00 10.00 0"});

  close_office();
  CopyWriter writer(options.folder / "copy.sqlite", options);
  writer.apply({.orders = {expired}});
  EXPECT_EQ(writer.orders_from(id).at(0).status(), "paid");
}

}  // namespace
}  // namespace orderbase::backoffice
