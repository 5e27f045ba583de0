#include <algorithm>

#include "orders/limits.h"
#include "store/contract/contract.h"

namespace orderbase {
namespace {

// Each order of the market has a letter in its detail, from a (the oldest) to h.
class Market : public Contract {
 protected:
  void SetUp() override {
    std::vector<Draft> drafts = {
        {.ref = "basket", .status = "paid"},
        {.ref = "basket", .seller = "mill"},
        {.ref = "basket", .buyer = "bob", .symbol = "USD", .status = "paid"},
        {.buyer = "shop", .seller = "ann", .type = "payout", .status = "completed"},
        {.ref = "own", .buyer = "ann", .seller = "ann", .type = "transfer", .status = "paid"},
        {.symbol = "USD", .status = "cancelled"},
        {.buyer = "1", .seller = "23"},
        {.buyer = "12", .seller = "3"}};
    for (int i = 7; i >= 0; --i) {
      drafts[i].detail = std::string("{\"") + static_cast<char>('a' + i) + "\":0}";
      drafts[i].created_at = 10 * (i + 1);
      ids_.insert(ids_.begin(), put(create(drafts[i])).id);
    }
  }

  OrderId id_of(char letter) const { return ids_.at(letter - 'a'); }

  static std::string letters(const std::vector<Order>& orders) {
    std::string text;
    for (const Order& order : orders) text += order.detail.at(2);
    return text;
  }

  // Ends in + if more follow.
  std::string page(const ListQuery& query) {
    const OrderPage found = must(store().list(query));
    return letters(found.orders) + (found.has_more ? "+" : "");
  }

  // Oldest first, after checking that the other direction and the total agree.
  std::string matching(const OrderFilter& filter) {
    std::string text = letters(list_all({filter, Direction::kOldestFirst}));
    EXPECT_EQ(letters(list_all({.filter = filter, .limit = 1})),
              std::string(text.rbegin(), text.rend()));
    EXPECT_EQ(total(filter), text.size());
    return text;
  }

  Lines counts(const OrderFilter& filter, CountBy by) {
    return describe(must(store().counts(filter, by)));
  }

 private:
  std::vector<OrderId> ids_;
};

ON_EVERY_STORE(Market);
CONTRACT_SUITE(Lists);

std::vector<OrderId> ids_of(const std::vector<Order>& orders) {
  std::vector<OrderId> ids;
  for (const Order& order : orders) ids.push_back(order.id);
  return ids;
}

TEST_P(Market, ListsByBuyerSellerPartyPairAndRef) {
  EXPECT_EQ(matching({.buyer = "ann"}), "abef");
  EXPECT_EQ(matching({.seller = "ann"}), "de");
  EXPECT_EQ(matching({.party = "ann"}), "abdef");
  EXPECT_EQ(matching({.buyer = "ann", .seller = "shop"}), "af");
  EXPECT_EQ(matching({.buyer = "ann", .seller = "ann"}), "e");
  EXPECT_EQ(matching({.ref = "basket"}), "abc");
  EXPECT_EQ(matching({.party = "nobody"}), "");
  EXPECT_EQ(matching({.ref = "bask"}), "");
}

TEST_P(Market, NamesAreNeverRunTogether) {
  EXPECT_EQ(matching({.buyer = "1", .seller = "23"}), "g");
  EXPECT_EQ(matching({.buyer = "12", .seller = "3"}), "h");
  EXPECT_EQ(matching({.buyer = "1", .seller = "3"}), "");
  EXPECT_EQ(matching({.party = "1"}), "g");
}

TEST_P(Market, EveryPartOfAFilterMustMatch) {
  EXPECT_EQ(matching({.seller = "shop", .party = "ann"}), "af");
  EXPECT_EQ(matching({.seller = "ann", .party = "ann"}), "de");
  EXPECT_EQ(matching({.buyer = "shop", .party = "ann"}), "d");
  EXPECT_EQ(matching({.buyer = "ann", .seller = "shop", .party = "shop"}), "af");
  EXPECT_EQ(matching({.buyer = "ann", .seller = "shop", .party = "bob"}), "");
  EXPECT_EQ(matching({.buyer = "ann", .ref = "basket"}), "ab");
  EXPECT_EQ(matching({.seller = "shop", .ref = "basket"}), "ac");
  EXPECT_EQ(matching({.party = "mill", .ref = "basket"}), "b");
  EXPECT_EQ(matching({.buyer = "ann", .seller = "mill", .ref = "basket"}), "b");
  EXPECT_EQ(matching({.ref = "basket", .symbols = {"GBP"}, .statuses = {"paid"}}), "a");
}

TEST_P(Market, ARepeatedFilterMeansAnyOf) {
  EXPECT_EQ(matching({.party = "ann", .types = {"transfer", "payout", "gift"}}), "de");
  EXPECT_EQ(matching({.party = "shop", .statuses = {"paid", "cancelled", "paid"}}), "acf");
  EXPECT_EQ(matching({.party = "shop", .symbols = {"USD"}, .statuses = {"completed"}}), "");
}

TEST_P(Market, FromIsInclusiveAndToExclusive) {
  EXPECT_EQ(matching({.party = "ann", .created = {20, 50}}), "bd");
  EXPECT_EQ(matching({.party = "ann", .created = {21, 51}}), "de");
  EXPECT_EQ(matching({.party = "ann", .created = {-5, kLatestTime + 1}}), "abdef");
  EXPECT_EQ(matching({.party = "ann", .created = {.to = -5}}), "");
  EXPECT_EQ(matching({.party = "ann", .created = {50, 20}}), "");
  EXPECT_EQ(matching({.ref = "basket", .created = {20, 30}}), "b");
}

TEST_P(Market, PagesSkipAndKnowExactlyWhetherMoreFollow) {
  const OrderFilter ann{.party = "ann"};
  EXPECT_EQ(page({.filter = ann, .limit = 4}), "fedb+");
  EXPECT_EQ(page({.filter = ann, .limit = 5}), "fedba");
  EXPECT_EQ(page({.filter = ann, .skip = 2, .limit = 2}), "db+");
  EXPECT_EQ(page({.filter = ann, .skip = 5}), "");
  EXPECT_EQ(page({.filter = ann, .skip = ~std::uint64_t{0}}), "");
  EXPECT_EQ(page({.filter = {.ref = "basket"}, .skip = ~std::uint64_t{0}}), "");
  EXPECT_EQ(page({.filter = ann, .after = OrderKey{50, id_of('e')}, .skip = 1}), "ba");
  EXPECT_EQ(must(store().list({.filter = ann, .skip = 9, .with_total = true})).total, 5U);
  EXPECT_FALSE(must(store().list({.filter = ann})).total);
}

TEST_P(Market, AnUpdateMovesAnOrderBetweenFiltersButNotInTime) {
  put(PatchOrder{.id = id_of('a'), .status = "cancelled"});
  EXPECT_EQ(matching({.seller = "shop", .statuses = {"paid"}}), "c");
  EXPECT_EQ(matching({.seller = "shop", .statuses = {"cancelled"}}), "af");
  EXPECT_EQ(matching({.ref = "basket", .statuses = {"cancelled"}}), "a");
  EXPECT_EQ(counts({.buyer = "ann", .seller = "shop"}, CountBy::kStatus), Lines{"cancelled 2"});
}

TEST_P(Market, CountsTheValuesThatOccur) {
  EXPECT_EQ(counts({.party = "ann"}, CountBy::kStatus),
            (Lines{"cancelled 1", "completed 1", "paid 2", "pending 1"}));
  EXPECT_EQ(counts({.party = "ann", .created = {.from = 20}}, CountBy::kType),
            (Lines{"order 2", "payout 1", "transfer 1"}));
  EXPECT_EQ(counts({.ref = "basket", .statuses = {"paid"}}, CountBy::kSymbol),
            (Lines{"GBP 1", "USD 1"}));
  EXPECT_EQ(counts({.buyer = "nobody"}, CountBy::kType), Lines{});
}

TEST_P(Lists, NeedAPartyOrARef) {
  const OrderFilter filter{.statuses = {"paid"}};
  EXPECT_EQ(code_of(store().list({.filter = filter})), "invalid_parameter");
  EXPECT_EQ(code_of(store().counts(filter, CountBy::kType)), "invalid_parameter");
}

TEST_P(Lists, ThousandsOfOrdersAtOneTimePageWithoutAGapOrARepeat) {
  std::vector<Command> commands;
  for (int i = 0; i < 3000; ++i) commands.emplace_back(create({.buyer = std::to_string(i % 50)}));
  std::vector<OrderId> ids = put_all(commands);
  std::ranges::sort(ids);
  const OrderFilter shop{.seller = "shop"};
  EXPECT_EQ(ids_of(list_all({.filter = shop, .direction = Direction::kOldestFirst, .limit = 97})),
            ids);
  std::ranges::reverse(ids);
  EXPECT_EQ(ids_of(list_all({.filter = shop, .limit = 1000})), ids);
  for (std::size_t skip = 0; skip < ids.size(); skip += 37) {
    ASSERT_EQ(must(store().list({.filter = shop, .skip = skip, .limit = 1})).orders.at(0).id,
              ids[skip]);
  }
}

TEST_P(Lists, ACursorOutlivesChangesToItsOwnOrder) {
  const std::vector<OrderId> ids = put_all(std::vector<Command>(3, create()));
  put(PatchOrder{.id = ids[1], .status = "paid"});
  put(create());
  EXPECT_EQ(ids_of(list_all({.filter = {.buyer = "ann", .statuses = {"pending"}},
                             .after = OrderKey{kNow, ids[1]}})),
            std::vector{ids[0]});
}

TEST_P(Lists, APageOfLargeOrdersEndsEarly) {
  constexpr std::size_t kOrderBytes = 1'000'000;
  put_all(std::vector<Command>(11, create({.detail = padding(kOrderBytes)})));
  const ListQuery query{.filter = {.buyer = "ann"}};
  const OrderPage page = must(store().list(query));
  const ChangePage changes = must(store().changes(ChangeFeed::kFromStart, 20));
  // The order that crosses the limit may fall on either side.
  EXPECT_NEAR(page.orders.size(), 1.0 * kMaxPageBytes / kOrderBytes, 1);
  EXPECT_NEAR(changes.orders.size(), 1.0 * kMaxPageBytes / kOrderBytes, 1);
  EXPECT_TRUE(page.has_more);
  EXPECT_FALSE(changes.caught_up);
  EXPECT_EQ(list_all(query).size(), 11U);
  EXPECT_EQ(changes_since("").size(), 11U);
}

}  // namespace
}  // namespace orderbase
