#include <algorithm>

#include "store/contract/contract.h"

namespace orderbase {
namespace {

CONTRACT_SUITE(Balances);
CONTRACT_SUITE(Entries);
CONTRACT_SUITE(TrialBalance);

CreateOrder paid(Timestamp at, const std::string& amount, const std::string& symbol = "GBP") {
  return create({.symbol = symbol, .amount = amount, .status = "paid", .created_at = at});
}

TEST_P(Balances, ExistOnlyForSymbolsWithEntries) {
  put_all({create(), paid(1, "0.00", "EUR")});
  EXPECT_EQ(balances("ann"), Lines{});
  EXPECT_EQ(balances("nobody"), Lines{});
  put_all({paid(1, "5", "元"), paid(1, "2", "btc"), paid(1, "1.5", "USD"), paid(2, "-1.5", "USD")});
  EXPECT_EQ(balances("ann"), (Lines{"USD 0.0", "btc -2", "元 -5"}));
  EXPECT_EQ(balances("shop"), (Lines{"USD 0.0", "btc 2", "元 5"}));
}

TEST_P(Balances, APastOneCountsEarlierEntriesAndHasTheirDecimals) {
  put_all({paid(30, "0.001"), paid(10, "1"), paid(20, "2.5")});
  EXPECT_EQ(balances("shop", -1), Lines{});
  EXPECT_EQ(balances("shop", 10), Lines{});
  EXPECT_EQ(balances("shop", 11), Lines{"GBP 1"});
  EXPECT_EQ(balances("shop", 30), Lines{"GBP 3.5"});
  EXPECT_EQ(balances("shop"), Lines{"GBP 3.501"});
}

TEST_P(Balances, GrowPastTheLargestAmount) {
  const std::string largest = std::string(38, '9') + "." + std::string(18, '9');
  const std::vector<OrderId> ids = put_all(std::vector<Command>(1000, paid(1, largest)));
  reopen();
  const std::string sum = std::string(41, '9') + "." + std::string(15, '9') + "000";
  EXPECT_EQ(get(ids[0]).amount.to_string(), largest);
  EXPECT_EQ(balances("ann"), Lines{"GBP -" + sum});
  EXPECT_EQ(describe(must(store().entries({.party = "shop", .limit = 1})).entries),
            Lines{"1 ann GBP " + largest + " = " + sum});
}

TEST_P(Balances, ATraderHasThousandsOfSymbols) {
  opening().variant = 2;  // with summaries too small for them
  const auto symbol = [](int i) { return "S" + std::to_string(10'000 + i); };
  std::vector<Command> commands;
  Lines early;
  Lines late;
  for (int i = 0; i < 2000; ++i) {
    commands.emplace_back(paid(i, "1", symbol(i)));
    commands.emplace_back(paid(5000 - i, std::to_string(i) + ".5", symbol(i)));
    early.push_back(symbol(i) + " 1");
    late.push_back(symbol(i) + " " + std::to_string(i + 1) + ".5");
  }
  put_all(commands);
  reopen();
  EXPECT_EQ(balances("shop", 2000), early);
  EXPECT_EQ(balances("shop"), late);
  EXPECT_EQ(must(store().counts({.party = "ann"}, CountBy::kSymbol)).size(), 2000U);
  EXPECT_EQ(total({.party = "ann", .symbols = {symbol(7), symbol(1999)}}), 4U);
  EXPECT_EQ(describe(entries_all({.party = "shop", .symbols = {symbol(7)}})),
            (Lines{"4993 ann S10007 7.5 = 8.5", "7 ann S10007 1 = 1"}));
}

TEST_P(Entries, RunningBalancesFollowTimeNotArrival) {
  put_all({paid(30, "3.00"), paid(20, "7", "USD")});
  EXPECT_EQ(ledger("shop"), (Lines{"20 ann USD 7 = 7", "30 ann GBP 3.00 = 3.00"}));
  put(paid(10, "1"));
  EXPECT_EQ(describe(entries_all({.party = "shop"})),
            (Lines{"30 ann GBP 3.00 = 4.00", "20 ann USD 7 = 7", "10 ann GBP 1 = 1"}));
}

TEST_P(Entries, AFilterHidesEntriesButNotTheirMoney) {
  put_all({paid(10, "1"), paid(20, "2"), paid(25, "9", "USD"), paid(30, "4"), paid(40, "8")});
  EXPECT_EQ(describe(entries_all({.party = "ann", .symbols = {"GBP"}, .at = {20, 40}, .limit = 1})),
            (Lines{"30 shop GBP -4 = -7", "20 shop GBP -2 = -3"}));
  EXPECT_TRUE(entries_all({.party = "ann", .symbols = {"EUR"}}).empty());
  EXPECT_TRUE(entries_all({.party = "ann", .at = {40, 20}}).empty());
}

TEST_P(Entries, ANegativePostingDebitsTheSeller) {
  put(paid(10, "-4"));
  EXPECT_EQ(ledger("shop"), Lines{"10 ann GBP -4 = -4"});
  EXPECT_EQ(entries_all({.party = "shop"}).at(0).key.side, Side::kDebit);
  EXPECT_EQ(entries_all({.party = "ann"}).at(0).key.side, Side::kCredit);
}

TEST_P(Entries, AnOrderWithOneselfHasADebitThenACredit) {
  const OrderId id = put(create({.seller = "ann", .amount = "5", .status = "paid"})).id;
  put(RefundOrder{id, "back", decimal("2")});
  Lines expected = {"1000000 ann GBP -5 = -5", "1000000 ann GBP 5 = 0", "1000000 ann GBP -2 = -2",
                    "1000000 ann GBP 2 = 0"};
  EXPECT_EQ(ledger("ann"), expected);
  std::ranges::reverse(expected);
  EXPECT_EQ(describe(entries_all({.party = "ann", .limit = 1})), expected);
}

TEST_P(Entries, ThousandsAtOneTimePageWithoutAGapOrARepeat) {
  put_all(std::vector<Command>(2000, paid(5, "1")));
  Lines expected;
  for (int sum = 2000; sum > 0; --sum) expected.push_back("5 ann GBP 1 = " + std::to_string(sum));
  EXPECT_EQ(describe(entries_all({.party = "shop", .limit = 100})), expected);
  std::ranges::reverse(expected);
  EXPECT_EQ(ledger("shop"), expected);
}

TEST_P(TrialBalance, ListsEveryAccountByPartyAndSymbolInByteOrder) {
  EXPECT_EQ(describe(accounts_all({})), Lines{});
  put_all({paid(10, "1"), paid(20, "2.5", "USD"), create({.buyer = "no entry"}),
           create({.buyer = "ann b", .hold = true}),
           create({.buyer = "张", .seller = "Z", .status = "paid", .created_at = 30})});
  const Lines all{"Z GBP 10.00 held 0",     "ann GBP -1 held 0", "ann USD -2.5 held 0",
                  "ann b GBP 0 held 10.00", "shop GBP 1 held 0", "shop USD 2.5 held 0",
                  "张 GBP -10.00 held 0"};
  for (const std::size_t limit : {1, 2, 7})
    EXPECT_EQ(describe(accounts_all({.limit = limit})), all);
  reopen();
  EXPECT_EQ(describe(accounts_all({.prefix = "ann", .limit = 3})), (Lines{all[1], all[2], all[3]}));
  EXPECT_EQ(describe(accounts_all({.symbols = {"USD", "EUR"}, .limit = 1})),
            (Lines{all[2], all[5]}));
  EXPECT_EQ(describe(accounts_all({.before = 20, .limit = 1})), (Lines{all[1], all[4]}));
  EXPECT_EQ(describe(accounts_all({.prefix = "%"})), Lines{});
}

TEST_P(TrialBalance, APageIsFullHoweverManyAccountsTheFilterSkips) {
  std::vector<Command> commands;
  for (int i = 1000; i < 2500; ++i) {
    commands.emplace_back(create(
        {.buyer = std::to_string(i), .symbol = i % 700 == 0 ? "USD" : "GBP", .status = "paid"}));
  }
  put_all(commands);
  const AccountPage page = must(store().accounts({.symbols = {"USD"}, .limit = 2}));
  EXPECT_EQ(describe(page.accounts), (Lines{"1400 USD -10.00 held 0", "2100 USD -10.00 held 0"}));
  EXPECT_TRUE(page.has_more);
  EXPECT_EQ(must(store().accounts({.limit = 5000})).accounts.size(), 1502U);
}

TEST_P(TrialBalance, AStreamOfTheEmbeddedStoreSeesNoLaterWrite) {
  put(paid(10, "1"));
  const std::unique_ptr<LedgerReader> reader = must(store().ledger_snapshot());
  if (!GetParam().is_sharded) put(paid(5, "2"));
  EXPECT_EQ(describe(must(reader->accounts({})).accounts),
            (Lines{"ann GBP -1 held 0", "shop GBP 1 held 0"}));
  EXPECT_EQ(describe(must(reader->entries({.party = "shop"})).entries), Lines{"10 ann GBP 1 = 1"});
}

}  // namespace
}  // namespace orderbase
