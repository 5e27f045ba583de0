#include "generator/generator.h"

#include <algorithm>
#include <array>
#include <string_view>

#include <fmt/compile.h>

#include "generator/random.h"

namespace orderbase::generator {
namespace {

using Word = std::string_view;

// How many of the busiest are about equally busy. With 5,000 buyers or more, none has 0.1% of the
// orders.
constexpr std::uint64_t kBuyerHead = 256;
constexpr std::uint64_t kSellerHead = 16;
constexpr std::uint64_t kProductHead = 32;

// The catalogue and the buyers' regions are the same for every seed.
constexpr std::uint64_t kCatalogueSeed = 0xca7a'1096;
constexpr std::uint64_t kRegionSeed = 0x4053'5eed;

constexpr auto kStyles = std::to_array<Word>(
    {"Classic", "Compact", "Deluxe", "Everyday", "Folding", "Handmade", "Heavy", "Large",
     "Lightweight", "Modern", "Nordic", "Portable", "Rustic", "Slim", "Travel", "Vintage"});
constexpr auto kColours = std::to_array<Word>({"Amber", "Black", "Blue", "Coral", "Cream", "Green",
                                               "Grey", "Ivory", "Navy", "Olive", "Red", "White"});
constexpr auto kMaterials =
    std::to_array<Word>({"Bamboo", "Brass", "Canvas", "Ceramic", "Copper", "Cork", "Cotton", "Felt",
                         "Glass", "Leather", "Linen", "Oak", "Steel", "Wool"});
constexpr auto kNouns = std::to_array<Word>(
    {"Apron",    "Backpack", "Basket",    "Blanket", "Bookend", "Bottle",  "Bowl",   "Clock",
     "Coaster",  "Cushion",  "Desk Lamp", "Frame",   "Kettle",  "Lantern", "Mirror", "Mug",
     "Notebook", "Planter",  "Shelf",     "Stool",   "Teapot",  "Tray",    "Vase",   "Wallet"});

struct Region {
  Word city;
  Word symbol;
};

constexpr auto kRegions = std::to_array<Weighted<Region>>({
    {{"New York", "USD"}, 18},
    {{"Los Angeles", "USD"}, 14},
    {{"Chicago", "USD"}, 10},
    {{"Houston", "USD"}, 8},
    {{"Seattle", "USD"}, 5},
    {{"Berlin", "EUR"}, 8},
    {{"Paris", "EUR"}, 7},
    {{"Madrid", "EUR"}, 5},
    {{"London", "GBP"}, 9},
    {{"Leeds", "GBP"}, 3},
    {{"Shanghai", "CNY"}, 8},
    {{"Chengdu", "CNY"}, 5},
});
constexpr auto kChannels =
    std::to_array<Weighted<Word>>({{"app", 52}, {"web", 38}, {"store", 7}, {"phone", 3}});
constexpr auto kTypes = std::to_array<Weighted<Word>>(
    {{"order", 84}, {"subscription", 9}, {"preorder", 4}, {"gift", 3}});
constexpr auto kStatuses = std::to_array<Weighted<Word>>({
    {"completed", 58},
    {"delivered", 12},
    {"shipped", 8},
    {"paid", 10},
    {"pending", 6},
    {"cancelled", 4},
    {"refunded", 2},
});
constexpr auto kItemCounts =
    std::to_array<Weighted<int>>({{1, 45}, {2, 27}, {3, 15}, {4, 8}, {5, 5}});
constexpr auto kQuantities =
    std::to_array<Weighted<int>>({{1, 70}, {2, 17}, {3, 6}, {4, 3}, {6, 3}, {12, 1}});
constexpr auto kPriceEndings =
    std::to_array<Weighted<int>>({{99, 50}, {0, 20}, {50, 15}, {95, 15}});

struct Product {
  std::string sku;
  std::string name;
  std::int64_t cents;
};

Product product(std::uint64_t number) {
  Random random(kCatalogueSeed, number);
  // A braced list is evaluated in order; a call's arguments are not.
  const std::array words{random.any_of(kStyles), random.any_of(kColours), random.any_of(kMaterials),
                         random.any_of(kNouns)};
  const auto whole = static_cast<std::int64_t>(2 + random.skewed(300, 8));
  return {.sku = fmt::format(FMT_COMPILE("SKU-{}"), 100'000 + number),
          .name = fmt::format(FMT_COMPILE("{} {} {} {}"), words[0], words[1], words[2], words[3]),
          .cents = whole * 100 + random.weighted(kPriceEndings)};
}

struct Basket {
  Items items;
  std::int64_t cents = 0;
};

Basket fill_basket(Random& random, std::uint64_t products) {
  constexpr std::size_t kBytesAnItem = 64;
  const int count = random.weighted(kItemCounts);
  Basket basket;
  basket.items.reserve_bytes(static_cast<std::size_t>(count) * kBytesAnItem);
  for (int line = 0; line < count; ++line) {
    const Product bought = product(random.skewed(products, kProductHead));
    const int quantity = random.weighted(kQuantities);
    basket.items.push_back({.sku = bought.sku,
                            .name = bought.name,
                            .quantity = Decimal(quantity),
                            .price = Decimal(bought.cents, 2)});
    basket.cents += quantity * bought.cents;
  }
  return basket;
}

std::uint64_t pick_seller(Random& random, const Options& options) {
  if (options.sellers == 1 || random.chance(options.hot_seller_share)) return 0;
  return 1 + random.skewed(options.sellers - 1, kSellerHead);
}

// A parabola that returns to zero after each period. Its slope is at most `percent`, so that
// shifted times keep their order.
Timestamp cycle_offset(Timestamp time, Timestamp period, int percent) {
  const Timestamp phase = time % period;
  return phase * (period - phase) / period * percent / 100;
}

Timestamp delay_at(Timestamp ago) {
  constexpr Timestamp kDay = 86'400'000;
  return cycle_offset(ago, kDay, 45) + cycle_offset(ago, 7 * kDay, 20) +
         cycle_offset(ago, 23 * kDay, 25);
}

// Shifts a time by the cycles. The shift at `start` is phased out, so that neither end moves.
Timestamp with_seasonality(Timestamp time, Timestamp start, Timestamp end) {
  if (time >= end) return time;
  const double share = static_cast<double>(end - time) / static_cast<double>(end - start);
  return time + delay_at(end - time) -
         static_cast<Timestamp>(static_cast<double>(delay_at(end - start)) * share);
}

// Each order gets a random time within its own interval of `mean_gap_ms`.
Timestamp pick_time(Random& random, const Options& options, std::uint64_t index) {
  const auto gap = static_cast<std::uint64_t>(options.mean_gap_ms);
  const Timestamp time = options.start + static_cast<Timestamp>(index * gap + random.below(gap));
  return options.seasonal_end ? with_seasonality(time, options.start, *options.seasonal_end) : time;
}

}  // namespace

std::string buyer_name(std::uint64_t number) {
  return fmt::format(FMT_COMPILE("buyer-{}"), number);
}

std::string seller_name(std::uint64_t number) {
  return fmt::format(FMT_COMPILE("seller-{}"), number);
}

CreateOrder Generator::order(std::uint64_t index) const {
  Random random(options_.seed, index);
  const std::uint64_t buyer = random.skewed(options_.buyers, kBuyerHead);
  const Region region = Random(kRegionSeed, buyer).weighted(kRegions);
  Basket basket = fill_basket(random, options_.products);
  return {
      .ref = fmt::format(FMT_COMPILE("SO{}-{}"), options_.seed, 10'000'000 + index),
      .buyer = buyer_name(buyer),
      .seller = seller_name(pick_seller(random, options_)),
      .type = std::string(random.weighted(kTypes)),
      .symbol = std::string(region.symbol),
      .amount = Decimal(basket.cents, 2),
      .status = std::string(random.weighted(kStatuses)),
      .items = std::move(basket.items),
      .detail = fmt::format(FMT_COMPILE(R"({{"channel":"{}","city":"{}"}})"),
                            random.weighted(kChannels), region.city),
      .created_at = pick_time(random, options_, index),
  };
}

}  // namespace orderbase::generator
