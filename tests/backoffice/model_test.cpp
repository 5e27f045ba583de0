// Random writes, restarts and rebuilds, with random questions judged by a plain model.

#include <algorithm>
#include <filesystem>

#include <gtest/gtest.h>

#include "backoffice/office.h"
#include "backoffice/plain_answers.h"
#include "store/model/audit.h"
#include "store/model/workload.h"

namespace orderbase::backoffice {
namespace {

constexpr Timestamp kAnHour = 3'600'000;

// With daylight saving north and south, at midnight in Santiago, and odd offsets.
TimeZone any_zone(Prng& prng) {
  return must(TimeZone::named(
      prng.one_of({"UTC", "UTC", "America/New_York", "Europe/London", "America/Santiago",
                   "Asia/Kathmandu", "Asia/Shanghai", "Australia/Adelaide"})));
}

class OfficeTrial {
 public:
  explicit OfficeTrial(std::uint64_t seed) : prng_(seed), workload_(seed) {
    office_.set_time(time_at("2026-04-20"));
  }

  void run() {
    for (int round = 0; round < 8 && !testing::Test::HasFailure(); ++round) {
      SCOPED_TRACE("round " + std::to_string(round));
      if (round % 2 == 0) reopen(/*rebuilds=*/round == 4);
      write();
      for (int i = 0; i < 25; ++i) compare(any_search());
      for (int i = 0; i < 40; ++i) compare(any_report());
    }
    // An answer that is always empty would agree with anything.
    EXPECT_GT(filled_searches_, 80);
    EXPECT_GT(filled_reports_, 160);
  }

 private:
  // No answer may depend on any of this.
  void reopen(bool rebuilds) {
    office_.close_office();
    if (prng_.percent(50)) office_.reopen();
    if (rebuilds) std::filesystem::remove_all(office_.options.folder);
    office_.options.zone = any_zone(prng_);
    office_.options.unrolled_orders = prng_.percent(50) ? 10 : 600;
    office_.options.memory_bytes = std::size_t{prng_.percent(50) ? 5U : 64U} << 20;
    must(office_.open_office());
  }

  void write() {
    for (int i = 0; i < 45; ++i) {
      Batch batch = workload_.next_batch(orders_, office_.now());
      for (Command& command : batch.commands) {
        auto* order = std::get_if<CreateOrder>(&command);
        if (order != nullptr && !order->updated_at) diversify(*order);
      }
      static_cast<void>(office_.store().write_and_wait(std::move(batch)));
      const ChangePage page = must(office_.store().changes(cursor_, 1000));
      absorb(orders_, page.orders);
      cursor_ = page.next_cursor;
    }
  }

  void diversify(CreateOrder& order) {
    if (prng_.percent(90)) order.created_at = any_time();
    order.items.emplace();
    for (int count = prng_.between(0, 3); count > 0; --count) {
      const std::string sku = any_sku();
      const std::string name = any_word() + " " + any_word();
      Item item{sku, name, Decimal(prng_.between(1, 30), prng_.between(0, 1)),
                Decimal(prng_.between(-5, 900), prng_.between(0, 3))};
      if (prng_.percent(10)) item.sku.reset();
      if (prng_.percent(10)) item.quantity.reset();
      if (prng_.percent(10)) item.price.reset();
      if (prng_.percent(5)) item.detail = R"({"size":"XL"})";
      order.items->push_back(item);
    }
  }

  std::string any_sku() {
    if (prng_.percent(10)) return prng_.among(Lines{"", std::string("a\0b", 3), "a\1", "a"});
    return "sku" + std::to_string(prng_.between(0, 40));
  }

  std::string any_word() {
    if (prng_.percent(40)) return "w" + std::to_string(prng_.between(0, 300));
    return prng_.one_of(
        {"Mug", "小米蓝牙耳机", "耳", "100%", "OR", "a*b", "it's", "say\"hi\"", "z"});
  }

  // Often on a bucket's edge, or just beside one.
  Timestamp any_time() {
    const Timestamp day = time_at("2026-02-20") + prng_.between(0, 55) * 24 * kAnHour;
    if (prng_.percent(15)) return day + prng_.between(-1, 1);
    const Timestamp quarter = day + prng_.between(0, 95) * kAnHour / 4;
    return quarter + (prng_.percent(40) ? prng_.between(-1, 1) : prng_.between(0, 900'000));
  }

  Filter any_filter(int percent) {
    const Order& order = prng_.among(orders_).second;
    const Order& other = prng_.among(orders_).second;
    Filter filter;
    if (prng_.percent(percent)) filter.buyer = order.buyer;
    if (prng_.percent(percent)) filter.seller = order.seller;
    if (prng_.percent(percent / 2)) filter.party = prng_.percent(50) ? order.buyer : order.seller;
    if (prng_.percent(percent / 3)) filter.ref = order.ref;
    if (!order.tags.empty() && prng_.percent(2 * percent)) filter.tag = prng_.among(order.tags);
    if (prng_.percent(percent)) filter.types = {order.type};
    if (prng_.percent(20)) filter.symbols = {order.symbol, other.symbol};
    if (prng_.percent(percent)) filter.statuses = {order.status(), other.status()};
    if (prng_.percent(percent)) filter.min_amount = std::min(order.amount, other.amount);
    if (prng_.percent(percent)) filter.max_amount = order.amount.normalized();
    if (prng_.percent(percent)) filter.sku = any_sku();
    if (prng_.percent(2 * percent)) filter.text = any_text();
    const TimeZone zone = any_zone(prng_);
    const auto any_bound = [&] {
      return prng_.percent(50) ? zone.start_of_day(any_time()) : any_time();
    };
    if (prng_.percent(50)) filter.created.from = std::min(any_bound(), any_bound());
    if (prng_.percent(50)) filter.created.to = std::max(any_bound(), any_bound());
    return filter;
  }

  std::string any_text() {
    if (prng_.percent(50)) return any_word() + (prng_.percent(30) ? "  " + any_word() : "");
    return prng_.one_of({"耳机", "机", "牙耳机", "米牙", "UG", "xl", "%", "*", "\"", "w1", "29",
                         "r12", "size", "NOT", "y\"h"});
  }

  SearchQuery any_search() {
    return {.filter = any_filter(15),
            .sort = prng_.percent(40) ? SortBy::kAmount : SortBy::kCreatedAt,
            .ascending = prng_.percent(50),
            .skip = prng_.percent(20) ? prng_.next() % 30 : 0,
            .limit = prng_.percent(50) ? 1 + prng_.next() % 5 : 200,
            .with_total = prng_.percent(50)};
  }

  ReportQuery any_report() {
    ReportQuery query{.filter = any_filter(prng_.percent(50) ? 0 : 10), .zone = any_zone(prng_)};
    if (prng_.percent(65)) query.period = static_cast<Period>(prng_.between(0, 5));
    for (int count = prng_.among(std::vector{0, 1, 1, 1, 2}); count > 0; --count) {
      const auto dimension = static_cast<Dimension>(prng_.between(0, 4));
      if (std::ranges::count(query.dimensions, dimension) == 0)
        query.dimensions.push_back(dimension);
    }
    if (prng_.percent(30)) query.sort = static_cast<Measure>(prng_.between(0, 2));
    query.ascending = prng_.percent(60);
    if (prng_.percent(30)) query.limit = prng_.between(1, 12);
    return query;
  }

  void compare(SearchQuery query) {
    SCOPED_TRACE(orderbase::describe(query.filter) + " q " + query.filter.text);
    const std::vector<OrderId> all = plain_search(orders_, query);
    filled_searches_ += all.empty() ? 0 : 1;
    std::size_t next = query.skip;
    for (int pages = 0; pages < 4; ++pages) {
      const OrderPage page = must(office_.search(query));
      ASSERT_EQ(page.total, query.with_total ? std::optional(all.size()) : std::nullopt);
      ASSERT_EQ(page.orders.size(), std::min(query.limit, all.size() - std::min(next, all.size())));
      for (const Order& order : page.orders)
        ASSERT_EQ(orderbase::describe(order), orderbase::describe(orders_.at(all.at(next++))));
      ASSERT_EQ(page.has_more, next < all.size());
      if (!page.has_more) return;
      query.after = SortKey::of(page.orders.back());
      query.skip = 0;
    }
  }

  void compare(const ReportQuery& query) {
    const Lines expected = plain_report(orders_, query);
    filled_reports_ += expected.empty() ? 0 : 1;
    ASSERT_EQ(must(office_.report(query)), expected)
        << orderbase::describe(query.filter) << " in " << query.zone.name();
  }

  Office office_;
  Prng prng_;
  Workload workload_;
  Orders orders_;
  std::string cursor_;
  int filled_searches_ = 0;
  int filled_reports_ = 0;
};

TEST(RandomOffice, EveryAnswerEqualsTheModels) {
  for (const std::uint64_t seed : seeds(2)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    OfficeTrial(seed).run();
    if (HasFailure()) return;
  }
}

}  // namespace
}  // namespace orderbase::backoffice
