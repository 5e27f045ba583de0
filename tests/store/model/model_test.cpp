// Random work on every store, judged by a plain model. To try more seeds, or one again:
//
//   ORDERBASE_TEST_SEEDS=200 ORDERBASE_TEST_FIRST_SEED=17 build/release/tests/store_model_test

#include "store/model/model.h"

#include <set>

#include "orders/decide.h"
#include "store/contract/contract.h"
#include "store/model/audit.h"
#include "store/model/workload.h"

namespace orderbase {
namespace {

constexpr int kSteps = 220;

std::string details_of(const Error& error) {
  const ErrorDetails details = error.details ? *error.details : ErrorDetails();
  // A sum may have more digits than parse, and the two sides add theirs up from different terms.
  std::string available = details.available.value_or("-");
  if (available.find('.') != std::string::npos)
    available.erase(available.find_last_not_of('0') + 1);
  if (available.ends_with('.')) available.pop_back();
  return details.status.value_or("-") + " " + std::to_string(details.version.value_or(0)) + " " +
         details.party.value_or("-") + " " + details.symbol.value_or("-") + " " + available;
}

class Trial {
 public:
  Trial(const StoreKind& kind, std::uint64_t seed)
      : is_sharded_(kind.is_sharded),
        driver_(kind),
        prng_(seed),
        model_(/*guards_sellers=*/!kind.is_sharded),
        workload_(prng_.next()),
        audit_(driver_, model_.orders(), seed) {
    driver_.opening().variant = seed;
    if (prng_.percent(30)) driver_.opening().first_sequence = std::uint64_t{1} << 53;
  }

  void run() {
    for (int step = 0; step < kSteps && !testing::Test::HasFailure(); ++step) {
      SCOPED_TRACE("step " + std::to_string(step));
      // A clock may also be set back.
      driver_.set_time(driver_.now() + prng_.between(-3, 12));
      write(workload_.next_batch(model_.orders(), driver_.now()));
      if (testing::Test::HasFailure()) return;
      disturb();
      // A read lets a sharded store's relay catch up.
      if (!is_sharded_ || prng_.percent(50)) audit_.sample();
      if (prng_.percent(10)) follow_feed();
    }
    if (!testing::Test::HasFailure()) conclude();
  }

 private:
  // An unknown id counts as a separate buyer.
  std::string buyer_of(const Command& command) const {
    const std::optional<OrderId> id = id_in(command);
    if (!id) return std::get<CreateOrder>(command).buyer;
    return model_.orders().contains(*id) ? model_.orders().at(*id).buyer : std::to_string(*id);
  }

  void write(Batch batch) {
    if (batch.atomic && is_sharded_) {
      std::erase_if(batch.commands, [this, first = buyer_of(batch.commands[0])](
                                        const Command& one) { return buyer_of(one) != first; });
    }
    const BatchResult result = driver_.store().write_and_wait(batch);
    if (!result) return expect_refused(batch, result.error());
    ASSERT_EQ(result->size(), batch.commands.size());
    for (std::size_t i = 0; i < result->size() && !testing::Test::HasFailure(); ++i) {
      EXPECT_TRUE(result->at(i) || !batch.atomic);
      expect_outcome(batch.commands[i], result->at(i), batch.return_orders);
    }
  }

  void expect_outcome(const Command& command, const Result<Outcome>& actual, bool has_order) {
    const bool is_new = actual && actual->effect == Effect::kCreated;
    ASSERT_FALSE(is_new && model_.orders().contains(actual->id)) << "an id was used twice";
    const Result<Outcome> expected = model_.apply(command, driver_.now(), is_new ? actual->id : 0);
    ASSERT_EQ(describe(actual), describe(expected))
        << describe(command) << "\n"
        << (actual ? describe(driver_.get(actual->id)) : actual.error().message);
    seen_.insert(describe(actual));
    if (!actual) {
      EXPECT_EQ(actual.error().order_id, expected.error().order_id) << describe(command);
      EXPECT_EQ(details_of(actual.error()), details_of(expected.error())) << describe(command);
      return;
    }
    EXPECT_EQ(actual->id, expected->id);
    if (!has_order) return;
    EXPECT_EQ(describe(*actual->order), describe(*expected->order)) << describe(command);
  }

  // An atomic batch fails with the first refusal that a copy of the model meets.
  void expect_refused(const Batch& batch, const Error& error) {
    ASSERT_TRUE(batch.atomic) << error.message;
    Model copy = model_;
    for (std::size_t i = 0; i < batch.commands.size(); ++i) {
      const Result<Outcome> expected = copy.apply(batch.commands[i], driver_.now(), ~OrderId{i});
      if (expected) continue;
      EXPECT_EQ(name_of(error.code), code_of(expected)) << describe(batch.commands[i]);
      EXPECT_TRUE(error.param.starts_with("orders[" + std::to_string(i) + "]")) << error.param;
      EXPECT_EQ(error.details->index, i);
      seen_.insert("undone");
      return;
    }
    ADD_FAILURE() << "a good batch was refused: " << error.message;
  }

  // None of this may change any answer.
  void disturb() {
    const int roll = prng_.between(1, 100);
    if (roll <= 2) driver_.opening().variant = prng_.next();
    if (roll <= 3) driver_.reopen();
    if (roll == 4) expect_verified();
    if (roll == 5) must(driver_.store().rebuild(std::nullopt, {}));
    if (roll == 6 || roll == 7) must(driver_.store().rebuild(prng_.one_of({"shop", "p1"}), {}));
  }

  void follow_feed() {
    // The number of pages may depend on timing, so it must not draw from the main generator.
    Prng sizes(prng_.next());
    for (bool caught_up = false; !caught_up;) {
      const ChangePage page = must(driver_.store().changes(cursor_, sizes.between(1, 40)));
      ASSERT_TRUE(page.caught_up || page.next_cursor != cursor_);
      absorb(followed_, page.orders);
      cursor_ = page.next_cursor;
      caught_up = page.caught_up;
    }
    ASSERT_EQ(followed_.size(), model_.orders().size());
    for (const auto& [id, order] : model_.orders()) {
      ASSERT_EQ(followed_[id].version(), order.version()) << id;
    }
  }

  void expect_verified() {
    const VerifyReport report = must(driver_.store().verify({}));
    EXPECT_EQ(describe(report.examples), Lines{});
    EXPECT_EQ(report.orders, model_.orders().size());
  }

  void conclude() {
    audit_.everything();
    expect_verified();
    follow_feed();
    EXPECT_EQ(describe(followed_), describe(model_.orders()));
    // Check that the workload still reaches every outcome, or the test would silently cover less.
    EXPECT_EQ(seen_.erase("unsupported"), is_sharded_ ? 1U : 0U);
    EXPECT_EQ(seen_, (std::set<std::string>{"created", "unchanged", "updated", "undone",
                                            "insufficient_funds", "invalid_parameter",
                                            "invalid_transition", "not_found", "ref_conflict",
                                            "refund_exceeds_amount", "version_conflict"}));
  }

  bool is_sharded_;
  Driver driver_;
  Prng prng_;
  Model model_;
  Workload workload_;
  Audit audit_;
  std::string cursor_;
  Orders followed_;
  std::set<std::string> seen_;
};

using RandomWork = testing::TestWithParam<StoreKind>;
ON_EVERY_STORE(RandomWork);

TEST_P(RandomWork, EveryAnswerEqualsTheModels) {
  for (const std::uint64_t seed : seeds(3)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    EXPECT_NO_THROW(Trial(GetParam(), seed).run());
    if (HasFailure()) return;
  }
}

}  // namespace
}  // namespace orderbase
