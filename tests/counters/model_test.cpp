// Checks random writes, cleanings and restarts against a model that keeps every increment and sorts
// whole boards. ORDERBASE_TEST_SEEDS runs more seeds.

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "counters/harness/fixture.h"
#include "store/harness/prng.h"

namespace orderbase::counters {
namespace {

using Board = std::map<std::string, Fields>;

std::vector<RankedMember> sorted(const Board& board, const Sorting& sorting) {
  const auto key_of = [&](const RankedMember& one) -> std::optional<FieldValue> {
    if (sorting.by.empty()) return one.member;
    const auto found = one.fields.find(sorting.by);
    return found == one.fields.end() ? std::nullopt : std::optional(found->second);
  };
  std::vector<RankedMember> all;
  for (const auto& [member, fields] : board) all.push_back({member, 0, fields});
  std::ranges::stable_sort(all, [&](const RankedMember& left, const RankedMember& right) {
    const auto one = key_of(left);
    const auto other = key_of(right);
    if (!one || !other) return one.has_value() && !other;
    return sorting.descending ? *other < *one : *one < *other;
  });
  for (std::size_t i = 0; i < all.size(); ++i)
    all[i].rank = i > 0 && key_of(all[i]) == key_of(all[i - 1]) ? all[i - 1].rank : i + 1;
  return all;
}

class ModelRun {
 public:
  ModelRun(CounterFixture& subject, std::uint64_t seed)
      : subject_(subject), prng_(seed), seed_(seed) {}

  void step() {
    const int roll = prng_.between(1, 100);
    if (roll <= 25) return add_increments();
    if (roll <= 50) return change_members();
    if (roll <= 56) return erase_something();
    if (roll <= 66) return check_series();
    if (roll <= 76) return check_top();
    if (roll <= 90) return check_board();
    if (roll <= 97) {
      subject_.now += any_duration() / 4;
    } else if (roll <= 99) {
      must(subject_.counters().clean());
    } else {
      subject_.close();
    }
  }

 private:
  std::string any_name() {
    return fmt::format("{}-{}", prng_.one_of({"a", "a", "{b}", "c c"}), seed_);
  }
  std::string any_member() { return "m" + std::to_string(prng_.between(1, 120)); }

  Timestamp any_duration() {
    return prng_.between(
        0, prng_.among(std::vector<int>{5 * kSecond, 9 * kMinute, 9 * kHour, 9 * kDay}));
  }

  std::string any_ref() {
    return prng_.percent(30) ? fmt::format("{}-{}", seed_, prng_.between(1, 30)) : "";
  }

  bool is_repeat(const std::string& board, const std::string& ref) const {
    const auto used = refs_.find({board, ref});
    return !ref.empty() && used != refs_.end() && subject_.now - used->second < kDay;
  }

  void add_increments() {
    std::vector<Increment> increments(prng_.between(1, 20));
    for (Increment& one : increments) {
      one = {any_name(), prng_.percent(80) ? any_member().substr(0, 2) : "", prng_.between(-3, 9),
             subject_.now - any_duration() + kMinute};
    }
    const std::string ref = any_ref();
    ASSERT_EQ(subject_.add(increments, ref), is_repeat("", ref) ? "repeated" : "applied");
    if (is_repeat("", ref)) return;
    refs_[{"", ref}] = subject_.now;
    for (const Increment& one : increments) counters_[one.name].push_back(one);
  }

  FieldChange any_field_change() {
    const int roll = prng_.between(1, 100);
    const std::string field = prng_.one_of({"n", "n", "nn", "mixed"});
    if (roll <= 15) return {FieldChange::Kind::kRemove, field};
    if (roll <= 50 && (field != "mixed" || prng_.percent(10)))
      return {FieldChange::Kind::kAdd, field, prng_.between(-12, 12)};
    if (field == "mixed" && prng_.percent(50))
      return {FieldChange::Kind::kSet, field, prng_.one_of({"", "a", "ab", "b"})};
    return {FieldChange::Kind::kSet, field, prng_.between(-2, 2)};
  }

  void change_members() {
    ChangeMembers write{any_name(), std::vector<MemberChange>(prng_.between(1, 15)), any_ref()};
    Board board = boards_[write.board];
    bool is_refused = false;
    for (auto& [member, changes] : write.members) {
      Fields& fields = board[member = any_member()];
      for (int i = prng_.between(0, 2); i > 0; --i) {
        const auto& [kind, field, value] = changes.emplace_back(any_field_change());
        if (kind == FieldChange::Kind::kRemove) fields.erase(field);
        if (kind == FieldChange::Kind::kSet) fields[field] = value;
        if (kind != FieldChange::Kind::kAdd) continue;
        is_refused |= fields[field].index() != 0;
        if (!is_refused) std::get<0>(fields[field]) += std::get<0>(value);
      }
    }
    const std::string outcome = subject_.write(write);
    if (is_repeat(write.board, write.ref)) {
      EXPECT_EQ(outcome, "repeated");
      return;
    }
    ASSERT_TRUE(outcome.starts_with(is_refused ? "invalid_parameter" : "applied")) << outcome;
    if (is_refused) return;
    refs_[{write.board, write.ref}] = subject_.now;
    boards_[write.board] = board;
  }

  void erase_something() {
    const std::string name = any_name();
    if (prng_.percent(15)) {
      subject_.write(EraseCounter{name});
      counters_.erase(name);
    } else if (prng_.percent(10)) {
      subject_.write(EraseBoard{name});
      boards_.erase(name);
    } else {
      // A run of neighbours, which empties whole nodes.
      Board& board = boards_[name];
      auto next = board.lower_bound(any_member());
      for (int i = prng_.between(1, 15); i > 0 && next != board.end();
           --i, next = board.erase(next))
        subject_.write(EraseMember{name, next->first});
    }
  }

  std::int64_t sum(const std::string& name, const std::string& member, const Period& period) {
    std::int64_t total = 0;
    for (const Increment& one : counters_[name]) {
      const bool is_within =
          *one.at >= period.from.value_or(0) && *one.at < period.to.value_or(kLatestTime);
      if (is_within && (member.empty() || one.member == member)) total += one.by;
    }
    return total;
  }

  void check_series() {
    const StepInfo& step = prng_.among(kSteps);
    const Timestamp from =
        subject_.now - std::min(any_duration(), subject_.retention.of(step.step));
    const SeriesQuery query{
        any_name(),
        prng_.one_of({"", "m1"}),
        step.step,
        from,
        from + prng_.between(1, 200) * step.width - 7,
        must(TimeZone::named(prng_.one_of({"UTC", "Asia/Kathmandu", "America/St_Johns"})))};
    const std::vector<Point> points = must(subject_.counters().series(query));
    ASSERT_LE(points.front().start, from);
    ASSERT_LT(points.back().start, *query.to);
    Timestamp end = points.front().start;
    for (const auto& [start, value] : points) {
      ASSERT_EQ(start, end);
      end = step.step == Step::k1d ? query.zone.start_of_day(start, 1) : start + step.width;
      ASSERT_GT(end, from);
      ASSERT_EQ(value, sum(query.name, query.member, {start, end}))
          << step.name << " at " << format_time(start);
    }
    EXPECT_GE(end, *query.to);
    EXPECT_EQ(subject_.total(query.name, query.member), sum(query.name, query.member, {}));
  }

  void check_top() {
    const std::string name = any_name();
    const Timestamp from = subject_.now - any_duration();
    const Period asked{prng_.percent(85) ? std::optional(from) : std::nullopt,
                       prng_.percent(70) ? std::optional(from + any_duration()) : std::nullopt};
    const Top top = must(subject_.counters().top(name, asked, 5));
    for (const Timestamp widened : {asked.from.value_or(0) - top.period.from.value_or(0),
                                    top.period.to.value_or(0) - asked.to.value_or(0)}) {
      EXPECT_GE(widened, 0);
      EXPECT_LT(widened, 15 * kMinute);
    }
    Board sums;
    for (const char* member : {"m1", "m2", "m3", "m4", "m5", "m6", "m7", "m8", "m9"}) {
      if (const std::int64_t value = sum(name, member, top.period)) sums[member]["sum"] = value;
    }
    Top expected;
    for (const auto& [member, rank, fields] : sorted(sums, {"sum", true})) {
      if (expected.members.size() < 5)
        expected.members.push_back({member, std::get<0>(fields.at("sum")), rank});
    }
    EXPECT_EQ(describe(top), describe(expected));
  }

  void check_board() {
    const std::string name = any_name();
    const Sorting sorting{prng_.one_of({"", "n", "n", "nn", "mixed"}), prng_.percent(50)};
    const std::vector<RankedMember> all = sorted(boards_[name], sorting);
    const std::size_t offset = prng_.between(0, static_cast<int>(all.size()));
    const std::size_t limit = prng_.between(1, prng_.percent(50) ? 4 : 100);
    Lines expected;
    for (std::size_t i = offset; i < std::min(all.size(), offset + limit); ++i)
      expected.push_back(describe(all[i]));
    EXPECT_EQ(subject_.page(name, sorting, offset, limit), expected);
    if (all.empty()) return;
    const RankedMember& one = prng_.among(all);
    EXPECT_EQ(describe(must(subject_.counters().member(name, one.member, sorting))), describe(one));
  }

  CounterFixture& subject_;
  Prng prng_;
  std::uint64_t seed_;
  std::map<std::string, std::vector<Increment>> counters_;
  std::map<std::string, Board> boards_;
  std::map<std::pair<std::string, std::string>, Timestamp> refs_;
};

COUNTER_SUITE(CounterModel);

TEST_P(CounterModel, AgreesAfterRandomWrites) {
  // A coarser step need not be kept for longer.
  retention = must(Retention::parse("1s=2h,5s=10m,1m=3d,5m=1d", "retention"));
  for (const std::uint64_t seed : seeds(2)) {
    ModelRun trial(*this, seed);
    for (int step = 0; step < 1'000 && !HasFailure(); ++step) {
      SCOPED_TRACE(fmt::format("seed {}, step {}", seed, step));
      trial.step();
    }
  }
}

}  // namespace
}  // namespace orderbase::counters
