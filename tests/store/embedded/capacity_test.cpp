#include <gtest/gtest.h>

#include "store/embedded/log/page_cache.h"
#include "store/harness/driver.h"

namespace orderbase::embedded {
namespace {

TEST(FullDictionaries, StoreNewTextsInlineAndGiveTheSameAnswers) {
  Driver driver(store_kinds().front());
  std::vector<Command> flood;
  for (int i = 0; i < 25'000; ++i) {
    const std::string name = std::to_string(100'000 + i) + std::string(249, 'x');
    flood.emplace_back(
        create({.buyer = "bob", .seller = name, .type = name, .items = one_item(name, "1")}));
  }
  driver.put_all(flood);

  const Order late =
      driver.put(create({.symbol = "EUR", .status = "paid", .items = one_item("mug", "2")}));
  for (const char* status : {"shipped", "delivered"}) {
    EXPECT_EQ(describe(driver.get(late.id).items), describe(late.items));
    driver.put(PatchOrder{.id = late.id, .status = status});
    EXPECT_EQ(
        driver.total({.buyer = "ann", .seller = "shop", .symbols = {"EUR"}, .statuses = {status}}),
        1U);
    EXPECT_EQ(driver.total({.seller = "shop", .statuses = {"paid"}}), 0U);
    EXPECT_EQ(driver.balances("shop"), Lines{"EUR 10.00"});
    driver.reopen();
  }
  EXPECT_EQ(driver.total({.buyer = "bob"}), 25'000U);
  EXPECT_EQ(driver.differences(), Lines{});
}

TEST(PageCache, HoldsFewerPagesDuringAReservationAndNeverTheWrongOne) {
  constexpr std::size_t kMiB = std::size_t{1} << 20;
  constexpr std::uint64_t kPages = 1500;
  PageCache cache(8 * kMiB);
  const auto fill_and_count = [&cache] {
    for (std::uint64_t number = 1; number <= kPages; ++number) {
      Page page(number, "");
      page.append(std::to_string(number));
      cache.insert(page);
    }
    std::uint64_t held = 0;
    for (std::uint64_t number = 1; number <= kPages; ++number) {
      const auto record = cache.record(number * kPageRecords);
      if (!record) continue;
      ++held;
      EXPECT_EQ(record, std::to_string(number));
      EXPECT_EQ(cache.record(number * kPageRecords + 1), "");
    }
    return held;
  };

  EXPECT_EQ(fill_and_count(), kPages);
  {
    PageCache::Reservation reservation(cache);
    reservation.resize(6 * kMiB);
    EXPECT_LE(fill_and_count() * kPageBytes, 2 * kMiB);
    reservation.resize(100 * kMiB);
    EXPECT_LE(fill_and_count(), 1U);
  }
  EXPECT_EQ(fill_and_count(), kPages);
}

}  // namespace
}  // namespace orderbase::embedded
