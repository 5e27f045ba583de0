// What the copy's files hold after an erasure.

#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "backoffice/office.h"
#include "backoffice/sqlite.h"

namespace orderbase::backoffice {
namespace {

// The index leaves out the bytes that a term shares with the one before, so this is the end of the
// word's first piece, which no other term starts like.
constexpr std::string_view kWord = "龘靐齉";
constexpr std::string_view kTrace = "靐齉";

class ErasedWords : public testing::Test, public Office {
 protected:
  OrderId put_secret(const std::string& ref, std::optional<Timestamp> created_at = {}) {
    const std::string detail = fmt::format(R"({{"name":"{}"}})", kWord);
    return put(create({.ref = ref, .status = "paid", .detail = detail, .created_at = created_at}))
        .id;
  }

  void put_others(int count) {
    std::vector<Command> orders;
    orders.reserve(count);
    for (int i = 0; i < count; ++i)
      orders.emplace_back(create({.ref = fmt::format("r{}", others_++), .status = "paid"}));
    put_all(orders);
  }

  bool files_have_trace() const {
    for (const auto& file : std::filesystem::directory_iterator(options.folder)) {
      std::ostringstream bytes;
      bytes << std::ifstream(file.path()).rdbuf();
      if (bytes.view().find(kTrace) != std::string_view::npos) return true;
    }
    return false;
  }

  // `meanwhile` runs between looks.
  void expect_trace_to_go(const std::function<void()>& meanwhile = [] {}) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
    while (files_have_trace()) {
      ASSERT_LT(std::chrono::steady_clock::now(), deadline);
      meanwhile();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }

  sql::Connection connect() {
    return {options.folder / "copy.sqlite", sql::Access::kWrite, 1 << 20};
  }

  int others_ = 0;
};

TEST_F(ErasedWords, LeaveUnderConcurrentWritesAndQueriesWhichLoseNothing) {
  put_others(6000);
  const OrderId id = put_secret("secret");
  ASSERT_EQ(refs_with(std::string(kWord)), Lines{"secret"});
  ASSERT_TRUE(files_have_trace());
  BackOffice& asked = office();
  const std::uint64_t generation = must(asked.status()).freshness.generation;
  const std::jthread reader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const auto answer = must(asked.report({.filter = {.min_amount = Decimal()}}, {}));
      EXPECT_GT(answer.value.at(0).count, 6000);
      EXPECT_EQ(answer.freshness.generation, generation);
    }
  });
  put(EraseOrder{.id = id});
  expect_trace_to_go([this] { put_others(3); });
  put_others(1);
  const int all = others_ + 1;
  EXPECT_EQ(must(report({})), Lines{fmt::format("GBP {0} {0}0.00 {0}0.00 0", all)});
  EXPECT_EQ(must(office().status()).value.orders, all);
  EXPECT_EQ(refs_with(fmt::format("r{}", others_ - 1)).size(), 1);
  EXPECT_EQ(refs_with("secret"), Lines{"secret"});
}

TEST_F(ErasedWords, LeaveAlthoughAPatchHadRemovedThem) {
  const OrderId id = put_secret("secret");
  ASSERT_EQ(refs_with(std::string(kWord)).size(), 1);
  put(PatchOrder{.id = id, .detail = R"({"name":null})"});
  ASSERT_EQ(refs_with(std::string(kWord)).size(), 0);
  ASSERT_TRUE(files_have_trace());
  put(EraseOrder{.id = id});
  expect_trace_to_go();
}

TEST_F(ErasedWords, LeaveRefundsAndTheKeysThatAreNotKept) {
  const std::string detail = fmt::format(R"({{"name":"{}","country":"Peru"}})", kWord);
  const OrderId id = put(create({.ref = "a", .status = "paid", .detail = detail})).id;
  put(RefundOrder{.id = id, .ref = "r", .amount = Decimal(1), .reason = std::string(kWord)});
  ASSERT_EQ(must(search({})).orders.at(0).refunds.at(0).reason, kWord);
  ASSERT_TRUE(files_have_trace());
  put(EraseOrder{.id = id, .keep = {"country"}});
  expect_trace_to_go();
  EXPECT_EQ(refs_with("peru"), Lines{"a"});
  put(EraseOrder{.id = id});
  EXPECT_EQ(refs_with("peru"), Lines{});
}

TEST_F(ErasedWords, LeaveAfterARestartThatCameFirst) {
  const OrderId first = put_secret("first");
  ASSERT_EQ(refs_with(std::string(kWord)), Lines{"first"});
  put(EraseOrder{.id = first});
  expect_trace_to_go();
  // The follower now rests from rewriting.
  const OrderId second = put_secret("second");
  ASSERT_EQ(refs_with(std::string(kWord)), Lines{"second"});
  put(EraseOrder{.id = second});
  office();
  must(open_office());
  expect_trace_to_go();
  EXPECT_EQ(must(office().status()).value.orders, 2);
}

TEST_F(ErasedWords, LeaveWhenTheWindowHasDroppedTheirOrder) {
  constexpr Timestamp kADay = 86'400'000;
  options.window_ms = 2 * kADay;
  set_time(10 * kADay);
  const OrderId id = put_secret("secret", 10 * kADay);
  ASSERT_EQ(must(office().status()).value.orders, 1);
  set_time(20 * kADay);
  while (must(office().status()).value.orders > 0)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  ASSERT_TRUE(files_have_trace());
  put(EraseOrder{.id = id});
  expect_trace_to_go();
  EXPECT_EQ(fault_of(search({})), "invalid_parameter from");
}

TEST_F(ErasedWords, LeaveACopyInTheFirstFormat) {
  const OrderId id = put_secret("secret");
  ASSERT_EQ(refs_with(std::string(kWord)).size(), 1);
  close_office();
  put(EraseOrder{.id = id});
  // That format did not record that an erasure was still to be finished.
  connect()
      .prepare("UPDATE state SET cursor = ?")
      .with(must(store().changes("now", 1)).next_cursor)
      .run();
  connect().execute("PRAGMA user_version = 1");
  ASSERT_TRUE(files_have_trace());
  EXPECT_EQ(refs_with("secret"), Lines{"secret"});
  EXPECT_FALSE(files_have_trace());
}

}  // namespace
}  // namespace orderbase::backoffice
