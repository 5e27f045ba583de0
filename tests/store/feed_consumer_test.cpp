// Each test runs the consumer on the test's thread, until a sink's callback stops it.

#include "store/feed_consumer.h"

#include <filesystem>
#include <functional>
#include <utility>

#include <gtest/gtest.h>

#include "base/identity.h"
#include "orders/limits.h"
#include "store/harness/driver.h"

namespace orderbase {
namespace {

// Records each call but those for empty pages. It stops at the first page that has caught up.
class RecordingSink final : public FeedSink {
 public:
  RecordingSink(Driver& driver, bool is_leased)
      : record(driver.store(), "test/feed",
               {.format = 1,
                .read = [this](const MetaRecord& stored) { return read_position(stored); },
                .write = [this](json::Writer& out) { write_feed_position(out, feed.position()); }}),
        feed(driver.store(), *this, is_leased ? &record : nullptr, driver.opening().clock) {}

  Lines run() {
    stop_ = std::stop_source();
    feed.run(stop_.get_token());
    return std::exchange(calls_, {});
  }

  void stop() { stop_.request_stop(); }

  std::function<Result<>()> before_write = [] { return Result<>(); };
  std::function<void()> when_caught_up = [this] { stop(); };
  std::function<void()> when_read;
  LeasedRecord record;
  FeedConsumer feed;

 private:
  Result<> read_position(const MetaRecord& stored) {
    feed.seek(TRY(read_feed_position(stored)));
    if (when_read) when_read();
    return {};
  }

  Result<> prepare(const std::stop_token& /*stop*/) override { return {}; }

  Result<> write(ChangePage page, Timestamp /*asked_at*/,
                 const std::stop_token& /*stop*/) override {
    TRY(before_write());
    for (const Order& order : page.orders) calls_.push_back(order.ref.value());
    if (page.caught_up) when_caught_up();
    return {};
  }

  void close(const std::stop_token& /*stop*/) override { calls_.emplace_back("close"); }

  Result<> on_idle(const std::stop_token& /*stop*/) override {
    calls_.emplace_back("idle");
    stop();
    return {};
  }

  Result<> on_cursor_expired(const Error& /*reason*/) override {
    calls_.emplace_back("expired");
    return {};
  }

  void on_problem(const std::optional<std::string>& problem) override {
    calls_.push_back(problem.value_or("recovered"));
  }

  Lines calls_;
  std::stop_source stop_;
};

class FeedConsumers : public testing::Test, public Driver {
 protected:
  FeedConsumers() : Driver(store_kinds().front()) {}

  void sell(const std::string& ref) { put(create({.ref = ref})); }
};

TEST_F(FeedConsumers, ItDeliversEveryPageAndThenOnlyNewChanges) {
  std::vector<Command> orders;
  Lines expected;
  for (std::size_t i = 0; i <= kMaxPageSize; ++i) {
    expected.push_back(std::to_string(i));
    orders.emplace_back(create({.ref = expected.back()}));
  }
  put_all(orders);
  expected.emplace_back("close");
  RecordingSink sink(*this, false);
  EXPECT_EQ(sink.run(), expected);
  sell("new");
  EXPECT_EQ(sink.run(), (Lines{"new", "close"}));
}

TEST_F(FeedConsumers, AFailedPageComesAgainAndItsProblemIsReportedOnce) {
  sell("a");
  RecordingSink sink(*this, false);
  int failures = 0;
  sink.before_write = [&]() -> Result<> {
    if (failures > 0) {
      EXPECT_EQ(sink.feed.status().problem, "down");
    }
    if (failures++ < 2) return Error{ErrorCode::kUnavailable, "down"};
    return {};
  };
  EXPECT_EQ(sink.run(), (Lines{"close", "down", "close", "a", "recovered", "close"}));
  EXPECT_FALSE(sink.feed.status().problem);
}

TEST_F(FeedConsumers, ItStartsAgainAfterTheCursorOfAnotherStore) {
  sell("lost");
  const std::string cursor = must(store().changes(ChangeFeed::kFromNow, 1)).next_cursor;
  close();
  std::filesystem::remove_all(opening().folder);
  sell("a");
  RecordingSink sink(*this, false);
  for (const std::string& refused : {cursor, std::string("garbage")}) {
    sink.feed.seek({.cursor = refused});
    EXPECT_EQ(sink.run(), (Lines{"expired", "a", "close"}));
  }
}

TEST_F(FeedConsumers, ItGoesIdleOnlyAfterAWaitWithoutChanges) {
  sell("a");
  RecordingSink sink(*this, false);
  int pages = 0;
  // The second page is the empty one, after which it waits.
  sink.when_caught_up = [&] {
    if (++pages == 2) sell("b");
  };
  EXPECT_EQ(sink.run(), (Lines{"a", "b", "idle", "close"}));
}

TEST_F(FeedConsumers, TheLagCountsFromTheLastReadThatWasDelivered) {
  sell("a");
  RecordingSink sink(*this, false);
  EXPECT_FALSE(sink.feed.status().lag_ms(now()));
  sink.before_write = [this] {
    set_time(now() + 300);
    return Result<>();
  };
  sink.run();
  EXPECT_EQ(sink.feed.status().lag_ms(now()), 300);

  sell("b");
  sink.before_write = [&]() -> Result<> {
    set_time(now() + 400);
    sink.stop();
    return Error{ErrorCode::kUnavailable, "down"};
  };
  sink.run();
  EXPECT_EQ(sink.feed.status().lag_ms(now()), 700);
}

TEST_F(FeedConsumers, ASuccessorGoesOnFromThePositionInTheReleasedLease) {
  sell("a");
  EXPECT_EQ(RecordingSink(*this, true).run(), (Lines{"a", "close"}));
  sell("b");
  EXPECT_EQ(RecordingSink(*this, true).run(), (Lines{"b", "close"}));
}

TEST_F(FeedConsumers, AStandbyDeliversNothingUntilTheLeaseExpires) {
  sell("a");
  RecordingSink dead(*this, true);
  ASSERT_TRUE(must(dead.record.try_take()));

  RecordingSink standby(*this, true);
  standby.when_read = [&] { standby.stop(); };
  EXPECT_EQ(standby.run(), Lines{});
  const FeedStatus status = standby.feed.status();
  EXPECT_TRUE(status.is_standby);
  EXPECT_EQ(status.holder, process_name());
  EXPECT_EQ(status.lag_ms(kNow + 2000), 0);
  EXPECT_EQ(status.lag_ms(kNow + 4000), 1000);

  standby.when_read = nullptr;
  set_time(kNow + kMetaLeaseTermMs);
  EXPECT_EQ(standby.run(), (Lines{"a", "close"}));
  EXPECT_FALSE(standby.feed.status().is_standby);
}

}  // namespace
}  // namespace orderbase
