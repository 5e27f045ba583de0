#include <filesystem>
#include <fstream>
#include <thread>

#include <gtest/gtest.h>

#include "backoffice/office.h"
#include "backoffice/periods.h"
#include "backoffice/plain_answers.h"
#include "backoffice/sqlite.h"
#include "backoffice/terms.h"
#include "store/model/audit.h"

namespace orderbase::backoffice {
namespace {

class Copy : public testing::Test, public Office {
 protected:
  void sell_on_days(int first, int end, int a_day = 1) {
    std::vector<Command> orders;
    for (int i = first * a_day; i < end * a_day; ++i) {
      orders.emplace_back(create({.ref = "r" + std::to_string(i),
                                  .buyer = "b" + std::to_string(i),
                                  .status = "paid",
                                  .created_at = i / a_day * kDay}));
    }
    put_all(orders);
  }

  Result<Lines> totals_from(std::optional<int> day) {
    ReportQuery query;
    if (day) query.filter.created.from = *day * kDay;
    return report(query);
  }

  // The follower notices within its wait for the feed.
  void expect_soon(std::uint64_t orders) {
    for (int tries = 0; tries < 3000; ++tries) {
      if (const auto status = office().status(); status && status->value.orders == orders) return;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    FAIL() << "the copy never had " << orders << " orders";
  }

  std::filesystem::path file() const { return options.folder / "copy.sqlite"; }
  sql::Connection connect() { return {file(), sql::Access::kWrite, 1 << 20}; }
};

TEST_F(Copy, KeepsItsWindowAndRefusesWhatReachesPastIt) {
  options.window_ms = 10 * kDay;
  set_time(20 * kDay + kHour);
  sell_on_days(15, 20);
  EXPECT_EQ(must(totals_from({})), Lines{"GBP 5 50.00 50.00 0"});
  EXPECT_EQ(fault_of(totals_from(9)), "invalid_parameter from");
  sell_on_days(0, 15);
  EXPECT_EQ(fault_of(totals_from({})), "invalid_parameter from");
  EXPECT_EQ(fault_of(search({})), "invalid_parameter from");
  EXPECT_EQ(must(totals_from(10)), Lines{"GBP 10 100.00 100.00 0"});

  set_time(27 * kDay);
  expect_soon(3);
  EXPECT_TRUE(mentions(totals_from(16), "1970-01-18"));
  EXPECT_EQ(must(totals_from(17)), Lines{"GBP 3 30.00 30.00 0"});

  options.window_ms.reset();
  must(open_office());
  EXPECT_EQ(must(totals_from({})), Lines{"GBP 20 200.00 200.00 0"});
}

TEST_F(Copy, GoesOnFromItsCursor) {
  sell_on_days(0, 3);
  expect_soon(3);
  close_office();
  connect().execute("UPDATE state SET orders = 100");  // a mark that a rebuild would lose
  sell_on_days(3, 5);
  reopen();
  expect_soon(102);
}

TEST_F(Copy, StartsAgainForAnotherStore) {
  sell_on_days(0, 3);
  expect_soon(3);
  close_office();
  close();
  std::filesystem::remove_all(opening().folder);
  sell_on_days(7, 9);
  EXPECT_EQ(refs_with("r"), (Lines{"r8", "r7"}));
}

TEST_F(Copy, StartsAgainWhenItsFolderIsDeletedUnderIt) {
  sell_on_days(0, 3);
  const std::uint64_t generation = must(office().status()).freshness.generation;
  std::filesystem::remove_all(options.folder);
  sell_on_days(3, 4);
  while (!exists(file())) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  expect_soon(4);
  EXPECT_NE(must(office().status()).freshness.generation, generation);
}

TEST_F(Copy, StartsAgainWhenItIsDamaged) {
  sell_on_days(0, 3);
  expect_soon(3);
  close_office();
  std::ofstream(file()) << std::string(5000, 'x');
  EXPECT_EQ(refs_with("r").size(), 3);

  for (const std::string table : {"state", "terms"}) {
    close_office();
    connect().execute("DROP TABLE " + table);
    put(create({.ref = table}));
    EXPECT_EQ(refs_with(table).size(), 1);
  }

  close_office();
  connect().execute("UPDATE orders SET body = x'ff'");
  EXPECT_TRUE(mentions(search({}), "built again"));
  while (!search({})) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_EQ(must(search({})).orders.size(), 5);
}

TEST_F(Copy, LeavesTheLastOfTheDiskAndIsNotTakenForWhole) {
  set_time(kDay);
  sell_on_days(0, 3);
  options.spare_disk_bytes = std::uintmax_t{1} << 60;
  const std::unique_ptr<BackOffice> paused = must(BackOffice::open(store(), options));
  while (!must(paused->status()).value.problem) std::this_thread::yield();
  set_time(kDay + kHour);
  const auto [status, freshness] = must(paused->status());
  EXPECT_NE(status.problem.value().find("MiB free"), std::string::npos);
  EXPECT_EQ(status.orders, 0);
  EXPECT_FALSE(freshness.caught_up);
  EXPECT_EQ(freshness.complete_at, 0);
  EXPECT_EQ(freshness.lag_ms, kHour);
}

TEST_F(Copy, AWordIsFoundInATextTooLongToIndex) {
  sell_on_days(0, 20, 100);
  const std::string detail = R"({"a":")" + std::string(70'000, 'x') + R"( needle"})";
  const OrderId id = put(create({.ref = "long", .detail = detail, .created_at = 0})).id;
  EXPECT_EQ(refs_with("needle"), Lines{"long"});
  EXPECT_EQ(refs_with("thread"), Lines{});
  put(PatchOrder{.id = id, .detail = R"({"a":"thread"})"});
  EXPECT_EQ(refs_with("needle"), Lines{});
  EXPECT_EQ(refs_with("thread"), Lines{"long"});
}

TEST_F(Copy, RefusesANewerFormatAndASecondUser) {
  expect_soon(0);
  EXPECT_TRUE(mentions(BackOffice::open(store(), options), "in use"));
  close_office();
  connect().execute("PRAGMA user_version = 3");
  EXPECT_TRUE(mentions(open_office(), "format 3"));
  EXPECT_EQ(connect().integer_of("PRAGMA user_version"), 3);
}

TEST_F(Copy, AQueryEndsAtItsDeadlineOrWhenItIsStopped) {
  sell_on_days(0, 20, 100);
  ReportQuery scan;
  scan.filter.min_amount = Decimal();
  const std::stop_source stopped;
  stopped.request_stop();
  EXPECT_TRUE(mentions(office().report(scan, stopped.get_token()), "cancelled"));
  EXPECT_EQ(must(report(scan)), Lines{"GBP 2000 20000.00 20000.00 0"});
  options.deadline = {};
  must(open_office());
  EXPECT_TRUE(mentions(report(scan), "deadline"));
}

TEST_F(Copy, UsualReportsReadNoOrder) {
  options.unrolled_orders = 1;
  sell_on_days(0, 70, 3);
  expect_soon(210);
  close_office();
  connect().execute("UPDATE orders SET body = x'ff'");
  ReportQuery query{.period = Period::kDay, .zone = must(TimeZone::named("Asia/Kathmandu"))};
  EXPECT_EQ(must(report(query)).size(), 70);
  query = {.period = Period::kWeek, .dimensions = {Dimension::kStatus}};
  EXPECT_EQ(must(report(query)).size(), 11);
  query = {.dimensions = {Dimension::kBuyer}, .sort = Measure::kAmount};
  query.filter.created = {3 * kDay, 50 * kDay};
  EXPECT_EQ(must(report(query)).size(), 141);
}

// The times run against the ids, jump among them, or follow them, a third of the orders each.
TEST_F(Copy, ARareWordOrPriceIsFoundHoweverIdsAndTimesRelate) {
  constexpr int kThird = 3000;
  std::vector<Command> orders;
  for (int i = 0; i < 3 * kThird; ++i) {
    const int time = i < kThird ? 3 * kThird - i : i < 2 * kThird ? i * 7919 % (3 * kThird) : i;
    const std::string ref = (i % 97 == 0 ? "rare-" : i % 101 == 0 ? "rar-are-" : "r");
    orders.emplace_back(create({.ref = ref + std::to_string(i),
                                .amount = std::to_string(i * 31 % 1000),
                                .created_at = time}));
  }
  put_all(orders);
  Orders all;
  for (ChangePage page; !page.caught_up; absorb(all, page.orders))
    page = must(store().changes(page.next_cursor, 1000));

  const Filter word{.text = "rare"};
  const Filter price{.min_amount = Decimal(500), .max_amount = Decimal(509)};
  for (int variant = 0; variant < 16; ++variant) {
    SearchQuery query{.filter = variant < 8 ? word : price,
                      .sort = (variant & 1) != 0 ? SortBy::kAmount : SortBy::kCreatedAt,
                      .ascending = (variant & 2) != 0,
                      .limit = (variant & 4) != 0 ? 12U : 100U};
    const std::vector<OrderId> expected = plain_search(all, query);
    ASSERT_EQ(expected.size(), variant < 8 ? 93 : 90);
    std::vector<OrderId> found;
    for (bool has_more = true; has_more;) {
      const OrderPage page = must(search(query));
      for (const Order& order : page.orders) found.push_back(order.id);
      query.after = SortKey::of(page.orders.at(page.orders.size() - 1));
      has_more = page.has_more;
    }
    EXPECT_EQ(found, expected) << variant;
  }
}

// The lists of a short word are merged in memory, so only those that fit there may be asked for.
TEST_F(Copy, OnlyRareShortWordsAreLookedUp) {
  sell_on_days(0, 10, 200);
  put(create({.ref = "rq", .detail = R"({"a":"耳机"})"}));
  expect_soon(2001);
  sql::Connection db = connect();
  const auto looks_up = [&db](const std::string& word, const std::string& text,
                              std::size_t memory) {
    return terms_query({db, {}, memory}, {.text = text}).find('"' + word + "\"*") !=
           std::string::npos;
  };
  EXPECT_TRUE(looks_up("r", "r", 1 << 20));
  EXPECT_FALSE(looks_up("r", "r", 32 << 10));
  EXPECT_FALSE(looks_up("r", "r q", 1 << 20));
  EXPECT_TRUE(looks_up("q", "r q", 32 << 10));
  EXPECT_TRUE(looks_up("耳机", "r q 耳机", 32 << 10));
  EXPECT_EQ(refs_with("r q 耳机"), Lines{"rq"});
}

TEST_F(Copy, MoreGroupsThanFitGoToDiskAndMoreRowsAreRefused) {
  options.memory_bytes = std::size_t{1} << 20;
  sell_on_days(0, 10, 200);
  put(create({.buyer = "b7", .amount = "0.5"}));
  ReportQuery query{.dimensions = {Dimension::kBuyer, Dimension::kType}, .sort = Measure::kAmount};
  query.ascending = false;
  EXPECT_EQ(fault_of(report(query)), "too_large group_by");
  query.limit = 2;
  for (int time = 0; time < 2; ++time) {
    EXPECT_EQ(must(report(query)),
              (Lines{"b7 order GBP 2 10.50 10.00 0", "b0 order GBP 1 10.00 10.00 0"}));
  }
}

TEST_F(Copy, ConcurrentReportsSeeWholeCommits) {
  options.unrolled_orders = 30;
  BackOffice& asked = office();
  const auto read = [&asked](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const auto rows = must(asked.report({.dimensions = {Dimension::kSeller}}, {})).value;
      for (const ReportRow& row : rows) EXPECT_EQ(row.amount, Decimal(10 * row.count));
    }
  };
  const std::jthread one(read);
  const std::jthread other(read);
  for (int day = 0; day < 6; ++day) {
    sell_on_days(day, day + 1, 20);
    expect_soon(20 * (day + 1));
  }
}

}  // namespace
}  // namespace orderbase::backoffice
