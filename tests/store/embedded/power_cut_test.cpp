// Power cuts at random points of each kind of work on the disk. ORDERBASE_TEST_SEEDS runs more.

#include <future>
#include <set>
#include <utility>

#include <gtest/gtest.h>

#include "store/embedded/fragile_disk.h"
#include "store/model/audit.h"

namespace orderbase {
namespace {

using Activity = FragileDisk::Activity;

// One folder that loses power again and again.
class Outages {
 public:
  explicit Outages(std::uint64_t seed) : prng_(seed) { driver_.opening().variant = seed; }

  void cut_while_writing(Activity activity, int most_changes_before) {
    must(driver_.open());
    for (int i = prng_.between(0, 8); i > 0; --i) write_some(0);
    disk_.cut_power_in(activity, prng_.between(0, most_changes_before));
    // Only large orders fill a memtable soon.
    const std::size_t detail_bytes = activity == Activity::kFlush ? 20'000 : 0;
    for (int i = 0; i < 500 && !disk_.cut_at(); ++i) write_some(detail_bytes);
    recover();
  }

  // The opening has a log to replay, unless it is the folder's first.
  void cut_while_opening(Activity activity, int most_changes_before) {
    disk_.cut_power_in(activity, prng_.between(0, most_changes_before));
    for (int i = 0; i < 100 && !disk_.cut_at() && driver_.open(); ++i) {
      write_some(0);
      driver_.close();
    }
    recover();
  }

  void cut_while_maintaining(Activity activity, int most_changes_before) {
    must(driver_.open());
    for (int i = 0; i < 8; ++i) write_some(0);
    disk_.cut_power_in(activity, prng_.between(0, most_changes_before));
    for (int i = 0; i < 100 && !disk_.cut_at(); ++i) {
      Store& store = driver_.store();
      const int roll = prng_.between(0, 2);
      const bool done = roll == 0   ? store.verify({}).has_value()
                        : roll == 1 ? store.rebuild("shop", {}).has_value()
                                    : store.rebuild(std::nullopt, {}).has_value();
      EXPECT_TRUE(done || disk_.cut_at());
    }
    recover();
  }

 private:
  static constexpr Timestamp kExpiry = Driver::kNow + 1;

  // An atomic batch, whose new orders have one ref that no other has.
  struct SentBatch {
    std::string ref;
    std::size_t size = 0;
    std::string code;
    std::optional<Batch> with_receipt;  // to be sent again
  };

  Batch batch_for(const SentBatch& sent, std::size_t detail_bytes) {
    const std::vector<LegRequest> legs{{.name = "fee", .to = "platform", .amount = Decimal(50, 2)},
                                       {"stock", "stock", "sold", "MUG", Decimal(1)}};
    Batch batch{.atomic = true, .return_orders = true};
    for (std::size_t i = 0; i < sent.size; ++i) {
      batch.commands.emplace_back(
          create({.ref = sent.ref,
                  .buyer = "buyer" + std::to_string(i),
                  .seller = prng_.one_of({"shop", "shop", "buyer0"}),
                  .symbol = prng_.one_of({"GBP", "USD"}),
                  .amount = std::to_string(prng_.between(10, 99)),
                  .status = i == 0 ? "paid" : prng_.one_of({"paid", "pending"}),
                  .detail = padding(detail_bytes),
                  .created_at = prng_.between(0, 1000),
                  .hold = true,
                  .expires_at = kExpiry,
                  .legs = legs,
                  .tags = Lines{"all", sent.ref}}));
    }
    if (known_.empty()) return batch;
    const Order& order = prng_.among(known_).second;
    if (order.status() == "paid") {
      batch.commands.emplace_back(RefundOrder{order.id, sent.ref, Decimal(1, 2)});
    } else {
      batch.commands.emplace_back(
          PatchOrder{.id = order.id, .status = "paid", .tags = Lines{"captured"}});
    }
    return batch;
  }

  // Several batches at once, which the store may commit together.
  void write_some(std::size_t detail_bytes) {
    std::vector<std::future<BatchResult>> replies;
    const std::size_t first = sent_.size();
    for (int i = prng_.between(1, 3); i > 0; --i) {
      sent_.push_back({std::to_string(sent_.size()), 1 + prng_.next() % 6});
      const auto reply = std::make_shared<std::promise<BatchResult>>();
      replies.push_back(reply->get_future());
      Batch batch = batch_for(sent_.back(), detail_bytes);
      if (!known_.empty() && prng_.percent(30)) {
        batch = batch_with_ref(sent_.back().ref, std::move(batch.commands));
        sent_.back().with_receipt = batch;
      }
      driver_.store().write(std::move(batch),
                            [reply](BatchResult result) { reply->set_value(std::move(result)); });
    }
    for (std::size_t i = 0; i < replies.size(); ++i) {
      const BatchResult result = replies[i].get();
      sent_[first + i].code = code_of(result);
      EXPECT_TRUE(result || disk_.cut_at()) << result.error().message;
      if (!result || sent_[first + i].with_receipt) continue;
      for (const auto& outcome : *result) absorb(known_, {*must(outcome).order});
    }
  }

  void recover() {
    ASSERT_TRUE(disk_.cut_at()) << "the planned cut never came";
    SCOPED_TRACE("cut at " + *disk_.cut_at());
    driver_.close();
    disk_.restore_power(prng_);
    Orders found;
    absorb(found, driver_.changes_since(""));
    expect_nothing_lost(found);
    expect_whole_batches(found);
    Audit(driver_, found, prng_.next()).everything();
    EXPECT_EQ(driver_.differences(), Lines{});
    expect_expiries(found);
    expect_receipts_of_stored_batches();
    absorb(found, driver_.changes_since(""));
    known_ = std::move(found);
    driver_.close();
  }

  void expect_nothing_lost(const Orders& found) const {
    for (const auto& [id, order] : known_) {
      ASSERT_TRUE(found.contains(id)) << "lost " << describe(order);
      const Order& now = found.at(id);
      ASSERT_GE(now.version(), order.version()) << "lost " << describe(order);
      if (now.version() > order.version()) continue;
      ASSERT_EQ(describe(now), describe(order));
    }
  }

  void expect_whole_batches(const Orders& found) {
    std::map<std::string, std::size_t> orders;
    std::set<std::string> refunds;
    for (const auto& [id, order] : found) {
      ++orders[order.ref.value()];
      for (const Refund& refund : order.refunds) refunds.insert(refund.ref.value());
    }
    for (const auto& [ref, size, code, with_receipt] : sent_) {
      const bool is_there =
          code == "ok" || (code == "outcome_unknown" && (orders[ref] > 0 || refunds.contains(ref)));
      ASSERT_EQ(orders[ref], is_there ? size : 0) << "batch " << ref << " was answered " << code;
      ASSERT_EQ(driver_.total({.ref = ref}), orders[ref]);
    }
  }

  void expect_expiries(const Orders& found) {
    std::vector<OrderId> open;
    for (const auto& [id, order] : found) {
      if (order.status() == "pending") open.push_back(id);
    }
    driver_.set_time(kExpiry);
    EXPECT_EQ(must(driver_.store().due_orders(found.size() + 1)), open);
    driver_.set_time(Driver::kNow);
  }

  // The amounts are changed but not the fingerprint, so only a receipt can make it a repeat.
  void expect_receipts_of_stored_batches() {
    for (SentBatch& sent : sent_) {
      if (!sent.with_receipt) continue;
      const bool is_stored = driver_.total({.ref = sent.ref}) > 0;
      Batch again = *std::exchange(sent.with_receipt, std::nullopt);
      for (Command& command : again.commands) {
        if (auto* order = std::get_if<CreateOrder>(&command)) order->amount += Decimal(1);
      }
      const BatchResult result = driver_.store().write_and_wait(std::move(again));
      sent.code = code_of(result);
      ASSERT_EQ(sent.code, "ok") << "batch " << sent.ref;
      EXPECT_EQ(describe(result->front()), is_stored ? "unchanged" : "created");
    }
  }

  Prng prng_;
  FragileDisk disk_;
  Driver driver_{disk_.store_kind()};
  std::vector<SentBatch> sent_;
  Orders known_;  // as acknowledged, or as found after an earlier cut
};

struct Scenario {
  const char* name;
  void (Outages::*cut)(Activity, int);
  Activity activity;
  int most_changes_before;
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name
void PrintTo(const Scenario& scenario, std::ostream* out) {
  *out << scenario.name;
}

using PowerCut = testing::TestWithParam<Scenario>;

TEST_P(PowerCut, KeepsWhatWasAcknowledgedAndNoPartOfABatch) {
  const Scenario& scenario = GetParam();
  for (const std::uint64_t seed : seeds(2)) {
    Outages outages(seed);
    for (int round = 0; round < 3 && !HasFailure(); ++round) {
      SCOPED_TRACE("seed " + std::to_string(seed) + ", round " + std::to_string(round));
      EXPECT_NO_THROW((outages.*scenario.cut)(scenario.activity, scenario.most_changes_before));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Embedded, PowerCut,
    testing::Values(Scenario{"InTheLog", &Outages::cut_while_writing, Activity::kLog, 30},
                    Scenario{"InAFlush", &Outages::cut_while_writing, Activity::kFlush, 5},
                    Scenario{"WhileStaging", &Outages::cut_while_writing, Activity::kStaging, 12},
                    Scenario{"InAnIngest", &Outages::cut_while_writing, Activity::kIngest, 20},
                    Scenario{"WhileOpening", &Outages::cut_while_opening, Activity::kMetadata, 40},
                    Scenario{"WhileReplaying", &Outages::cut_while_opening, Activity::kFlush, 8},
                    Scenario{"InMaintenance", &Outages::cut_while_maintaining, Activity::kMetadata,
                             80},
                    Scenario{"InAnIngestOfMaintenance", &Outages::cut_while_maintaining,
                             Activity::kIngest, 80}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace orderbase
