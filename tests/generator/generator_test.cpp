#include "generator/generator.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <gmock/gmock.h>

#include "generator/random.h"
#include "orders/command_json.h"
#include "orders/decide.h"
#include "orders/order_json.h"

namespace orderbase::generator {
namespace {

using testing::AllOf;
using testing::Ge;
using testing::Le;

constexpr std::uint64_t kSample = 50'000;

std::string json_of(const CreateOrder& order) {
  std::string text;
  json::Writer out(text);
  write_create(out, order);
  return text;
}

std::map<std::string, int> tally(const Options& options, std::string CreateOrder::*field) {
  const Generator generator(options);
  std::map<std::string, int> counts;
  for (std::uint64_t index = 0; index < kSample; ++index) ++counts[generator.order(index).*field];
  return counts;
}

// A change here makes a repeated `generate` conflict with the orders of an earlier version.
TEST(Generator, GivesTheSameOrderOnEveryPlatform) {
  EXPECT_EQ(json_of(Generator({.seed = 7}).order(12'345)),
            R"({"ref":"SO7-10012345","buyer":"buyer-27636","seller":"seller-9","type":"subscr)"
            R"(iption","symbol":"CNY","amount":"387.94","status":"delivered","items":[{"sku":)"
            R"("SKU-101638","name":"Deluxe Black Glass Basket","quantity":"1","price":"62.95")"
            R"(},{"sku":"SKU-100054","name":"Everyday Amber Wool Teapot","quantity":"1","pric)"
            R"(e":"75.50"},{"sku":"SKU-105922","name":"Modern Red Canvas Backpack","quantity")"
            R"(:"1","price":"6.99"},{"sku":"SKU-100185","name":"Rustic Green Steel Teapot","q)"
            R"(uantity":"1","price":"242.50"}],"detail":{"channel":"web","city":"Shanghai"},")"
            R"(created_at":"2025-01-01T03:25:45.945Z"})");
}

TEST(Generator, RefsAreUniqueAcrossSeeds) {
  std::set<std::string> refs;
  for (const std::uint64_t seed : {1U, 11U, 111U}) {
    const Generator generator({.seed = seed});
    for (std::uint64_t index = 0; index < 2'000; ++index) {
      refs.insert(generator.order(index).ref.value());
    }
  }
  EXPECT_EQ(refs.size(), 6'000U);
}

TEST(Generator, OrdersAddUpRiseInTimeAndAreAccepted) {
  const Options options;
  const Generator generator(options);
  Timestamp previous = options.start - 1;
  std::set<std::string> statuses;
  for (std::uint64_t index = 0; index < 2'000; ++index) {
    const CreateOrder order = generator.order(index);
    Decimal sum;
    for (const Item& item : order.items.value()) sum += item.quantity.value() * item.price.value();
    EXPECT_TRUE(sum.identical_to(order.amount));
    EXPECT_THAT(order.items.value().size(), AllOf(Ge(1U), Le(5U)));
    EXPECT_LT(std::exchange(previous, order.created_at.value()), order.created_at.value());
    EXPECT_TRUE(decide(order, {}, Lifecycle()).has_value()) << json_of(order);
    statuses.insert(order.status.value());
  }
  EXPECT_EQ(statuses.size(), 7U);
}

TEST(Generator, BuyersAreSkewedWithALongTail) {
  const auto counts = tally({}, &CreateOrder::buyer);
  const int busiest =
      std::ranges::max_element(counts, {}, [](const auto& buyer) { return buyer.second; })->second;
  EXPECT_THAT(busiest, AllOf(Ge(15), Le(50)));
  EXPECT_GT(counts.size(), kSample / 3);
}

TEST(Generator, TheHotSellerGetsItsShare) {
  const auto hot_orders = [](const Options& options) {
    return tally(options, &CreateOrder::seller)[seller_name(0)];
  };
  EXPECT_EQ(hot_orders({.hot_seller_share = 0}), 0);
  EXPECT_NEAR(hot_orders({.hot_seller_share = 0.3}), 15'000, 400);
  EXPECT_EQ(hot_orders({.hot_seller_share = 1}), 50'000);
  EXPECT_EQ(hot_orders({.sellers = 1, .hot_seller_share = 0}), 50'000);
}

TEST(Generator, ARhythmFillsAllItsDays) {
  constexpr Timestamp kDay = 86'400'000;
  constexpr Timestamp kGap = 60'000;
  for (const Timestamp days : {1, 3, 11, 30}) {
    const Timestamp end = days * kDay;
    const Generator generator({.start = 0, .mean_gap_ms = kGap, .seasonal_end = end});
    Timestamp last = 0;
    for (std::uint64_t index = 0; std::cmp_less(index, end / kGap); ++index) {
      const Timestamp time = generator.order(index).created_at.value_or(-1);
      ASSERT_THAT(time, AllOf(Ge(last), Le(last + 5 * kGap))) << days << " days, order " << index;
      last = time;
    }
    EXPECT_THAT(last, AllOf(Ge(end - 3 * kGap), Le(end)));
  }
}

TEST(Random, SkewedReachesEveryNumberBelowTheCountAndNoOther) {
  for (const std::uint64_t count : {1U, 3U, 4U, 5U, 12U, 13U, 100U}) {
    Random random(1, count);
    std::set<std::uint64_t> seen;
    for (int draw = 0; draw < 10'000; ++draw) seen.insert(random.skewed(count, 4));
    EXPECT_EQ(seen.size(), count);
    EXPECT_EQ(*seen.rbegin(), count - 1);
  }
}

}  // namespace
}  // namespace orderbase::generator
