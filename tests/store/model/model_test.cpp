// Random work on every store, judged by a plain model. To try more seeds, or one again:
//
//   ORDERBASE_TEST_SEEDS=200 ORDERBASE_TEST_FIRST_SEED=17 build/release/tests/store_model_test

#include "store/model/model.h"

#include <algorithm>
#include <set>

#include "orders/decide.h"
#include "orders/order_json.h"
#include "store/contract/contract.h"
#include "store/expiry.h"
#include "store/model/audit.h"
#include "store/model/coverage.h"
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
  Trial(const StoreKind& kind, std::uint64_t seed, Coverage& coverage)
      : kind_(kind),
        coverage_(coverage),
        driver_(kind),
        prng_(seed),
        model_(/*guards_only_buyers=*/kind.is_sharded),
        workload_(prng_.next()),
        audit_(driver_, model_.orders(), seed) {
    driver_.opening().variant = seed;
    // These ids are too large for a double, but a restore still takes them.
    if (prng_.percent(30)) driver_.opening().first_sequence = std::uint64_t{1} << 51;
  }

  void run() {
    for (int step = 0; step < kSteps && !testing::Test::HasFailure(); ++step) {
      SCOPED_TRACE("step " + std::to_string(step));
      // A clock may also be set back.
      driver_.set_time(driver_.now() + prng_.between(-3, 12));
      write(workload_.next_batch(model_.orders(), driver_.now()));
      if (testing::Test::HasFailure()) return;
      if (prng_.percent(15)) change_policy(workload_.next_policy_change(driver_.now()));
      if (prng_.percent(6)) sweep();
      disturb();
      // A read lets a sharded store's relay catch up.
      if (!kind_.is_sharded || prng_.percent(50)) audit_.sample();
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

  // Returns the part of an atomic batch that a sharded store takes.
  Batch of_one_buyer(Batch batch) {
    const auto is_anothers = [this, first = buyer_of(batch.commands[0])](const Command& one) {
      return buyer_of(one) != first;
    };
    const auto is_create = [](const Command& one) { return !id_in(one); };
    if (!batch.ref && std::ranges::all_of(batch.commands, is_create) &&
        std::ranges::any_of(batch.commands, is_anothers)) {
      EXPECT_EQ(code_of(driver_.store().write_and_wait(batch)), "unsupported");
      coverage_.note("batch unsupported");
    }
    std::erase_if(batch.commands, is_anothers);
    return batch.ref ? batch_with_ref(batch.ref->name, batch.commands) : batch;
  }

  void write(Batch batch) {
    if (batch.atomic && kind_.is_sharded) batch = of_one_buyer(std::move(batch));
    const BatchResult result = driver_.store().write_and_wait(batch);
    if (const auto earlier = model_.recall(batch)) return expect_recalled(result, *earlier);
    if (!result) return expect_refused(batch, result.error());
    ASSERT_EQ(result->size(), batch.commands.size());
    for (std::size_t i = 0; i < result->size() && !testing::Test::HasFailure(); ++i) {
      EXPECT_TRUE(result->at(i) || !batch.atomic);
      expect_outcome(batch.commands[i], result->at(i), batch.return_orders);
    }
    if (batch.ref) model_.remember(batch, ids_in(*result));
  }

  static std::vector<OrderId> ids_in(const std::vector<Result<Outcome>>& outcomes) {
    std::vector<OrderId> ids;
    for (const Result<Outcome>& outcome : outcomes) ids.push_back(must(outcome).id);
    return ids;
  }

  void expect_recalled(const BatchResult& actual, const BatchResult& expected) {
    ASSERT_EQ(code_of(actual), code_of(expected));
    coverage_.note(actual ? "batch repeated" : "batch ref_conflict");
    if (!actual) return;
    EXPECT_EQ(describe(*actual), describe(*expected));
    EXPECT_EQ(ids_in(*actual), ids_in(*expected));
  }

  // The model's order that the command is about.
  std::optional<Order> subject_of(const Command& command, const Result<Outcome>& actual) const {
    const OrderId id = actual ? actual->id : id_in(command).value_or(0);
    if (model_.orders().contains(id)) return model_.orders().at(id);
    return std::nullopt;
  }

  void expect_outcome(const Command& command, const Result<Outcome>& actual, bool has_order) {
    const bool is_new = actual && actual->effect == Effect::kCreated;
    const std::optional<Order> before = subject_of(command, actual);
    ASSERT_FALSE(is_new && before) << "an id was used twice";
    const Result<Outcome> expected = model_.apply(command, driver_.now(), is_new ? actual->id : 0);
    ASSERT_EQ(describe(actual), describe(expected))
        << describe(command) << "\nat " << driver_.now() << " on "
        << (before ? describe(*before) : "no known order") << "\n"
        << (actual ? describe(driver_.get(actual->id)) : actual.error().message);
    coverage_.note(command, before ? &*before : nullptr, expected);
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
      coverage_.note("batch undone");
      return;
    }
    ADD_FAILURE() << "a good batch was refused: " << error.message;
  }

  void change_policy(const PolicyChange& change) {
    const std::string code = code_of(driver_.store().change_policy(change));
    EXPECT_EQ(code, code_of(model_.policy().change(change, driver_.now()))) << describe(change);
    coverage_.note("policy " + code);
    expect_same_policy();
  }

  void expect_same_policy() {
    const std::shared_ptr<const Policy> policy = must(driver_.store().policy());
    Lines rules;
    for (const auto& [name, rule] : model_.policy().rules) rules.push_back(describe(rule));
    EXPECT_EQ(describe(policy->rules()), rules);
    EXPECT_EQ(policy->closed_before(), model_.policy().closed_before);
  }

  void sweep() {
    std::vector<OrderId> due = must(driver_.store().due_orders(10'000));
    std::ranges::sort(due);
    EXPECT_EQ(due, model_.sweep(driver_.now()));
    EXPECT_EQ(must(sweep_due_orders(driver_.store())), due.size());
    if (!due.empty()) coverage_.note("swept");
  }

  // None of this may change any answer.
  void disturb() {
    const int roll = prng_.between(1, 100);
    if (roll <= 2) driver_.opening().variant = prng_.next();
    if (roll <= 3) driver_.reopen();
    if (roll == 4) expect_verified();
    if (roll == 5) must(driver_.store().rebuild(std::nullopt, {}));
    if (roll == 6 || roll == 7) must(driver_.store().rebuild(prng_.one_of({"shop", "p1"}), {}));
    if (roll == 8) must(driver_.store().rebuild(prng_.one_of({"platform", "stock:mug"}), {}));
    if (roll <= 8) expect_same_policy();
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
    expect_restorable();
  }

  // Another store takes the export, and expires what is still to expire.
  void expect_restorable() {
    std::vector<Command> restores;
    for (const auto& [id, order] : followed_) {
      std::string line;
      json::Writer out(line);
      write_exported(out, driver_.get(id));
      restores.emplace_back(RestoreOrder{must(parse_exported(line))});
    }
    Driver other(kind_);
    other.put_all(restores);
    other.set_time(driver_.now() + 100);
    EXPECT_EQ(must(sweep_due_orders(other.store())), model_.sweep(other.now()).size());
    Audit(other, model_.orders(), prng_.next()).everything();
  }

  StoreKind kind_;
  Coverage& coverage_;
  Driver driver_;
  Prng prng_;
  Model model_;
  Workload workload_;
  Audit audit_;
  std::string cursor_;
  Orders followed_;
};

using RandomWork = testing::TestWithParam<StoreKind>;
ON_EVERY_STORE(RandomWork);

TEST_P(RandomWork, EveryAnswerEqualsTheModels) {
  Coverage coverage;
  for (const std::uint64_t seed : seeds(3)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    EXPECT_NO_THROW(Trial(GetParam(), seed, coverage).run());
    if (HasFailure()) return;
  }
  EXPECT_EQ(coverage.missed(GetParam().is_sharded), std::set<std::string>());
}

}  // namespace
}  // namespace orderbase
