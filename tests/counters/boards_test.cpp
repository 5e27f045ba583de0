#include <fmt/core.h>

#include "counters/harness/fixture.h"

namespace orderbase::counters {
namespace {

COUNTER_SUITE(Boards);

constexpr bool kDescending = true;
constexpr std::string_view kPlayers = R"(
    {"member":"cy","set":{"n":20}}, {"member":"eve"}, {"member":"bob","set":{"n":20}},
    {"member":"dee","set":{"n":3}}, {"member":"ann","set":{"n":100}}, {"member":"al","set":{"t":"x"}})";

// The members m00000 and up, with the field `n` where `value` gives one.
template <typename Value>
ChangeMembers many(int first, int count, const Value& value) {
  ChangeMembers write{"b"};
  for (int i = first; i < first + count; ++i) {
    MemberChange& member = write.members.emplace_back(MemberChange{fmt::format("m{:05}", i)});
    if (const std::optional<std::int64_t> n = value(i))
      member.fields.push_back({FieldChange::Kind::kSet, "n", *n});
  }
  return write;
}

TEST_P(Boards, TiesShareARankAndListByNameInBothDirections) {
  change("b", kPlayers);
  EXPECT_EQ(page("b", {"n", kDescending}),
            (Lines{"1 ann n=100", "2 bob n=20", "2 cy n=20", "4 dee n=3", "5 al t='x'", "5 eve"}));
  EXPECT_EQ(page("b", {"n"}),
            (Lines{"1 dee n=3", "2 bob n=20", "2 cy n=20", "4 ann n=100", "5 al t='x'", "5 eve"}));
  EXPECT_EQ(page("b", {"n", kDescending}, 2, 1), Lines{"2 cy n=20"});
  EXPECT_EQ(page("b", {"n", kDescending}, 0, 2), (Lines{"1 ann n=100", "2 bob n=20"}));
  EXPECT_EQ(page("b", {"n"}, 5), Lines{"5 eve"});
  EXPECT_EQ(page("b", {"n"}, kMaxValue), Lines{});
  EXPECT_EQ(must(counters().page({"b", {"n"}, 6, 1})).total, 6);
}

TEST_P(Boards, WithoutAFieldTheyListByName) {
  change("b", kPlayers);
  EXPECT_EQ(page("b", {}, 1, 2), (Lines{"2 ann n=100", "3 bob n=20"}));
  EXPECT_EQ(page("b", {"", kDescending}, 0, 2), (Lines{"1 eve", "2 dee n=3"}));
  EXPECT_EQ(page("b", {"unknown"}, 0, 2), (Lines{"1 al t='x'", "1 ann n=100"}));
}

TEST_P(Boards, AMemberHasTheRankOfItsPage) {
  change("b", kPlayers);
  EXPECT_EQ(describe(must(counters().member("b", "cy", {"n", kDescending}))), "2 cy n=20");
  EXPECT_EQ(describe(must(counters().member("b", "eve", {"n"}))), "5 eve");
  EXPECT_EQ(describe(must(counters().member("b", "cy", {}))), "4 cy n=20");
  EXPECT_EQ(code_of(counters().member("b", "zed", {})), "not_found");
  EXPECT_EQ(code_of(counters().member("other", "cy", {})), "not_found");
}

TEST_P(Boards, NumbersSortByValueAndThenTextsByCodePoint) {
  using namespace std::string_literals;
  const std::vector<FieldValue> rising{-kMaxValue,    -100,        -99, -1,    0,       9,     10,
                                       kMaxValue - 1, kMaxValue,   "",  "\0"s, "\0\0"s, "\1",  "\2",
                                       "10",          "9",         "Z", "a",   "a\0"s,  "a b", "é",
                                       "\uFFFD",      "\U0001F600"};
  ChangeMembers changes{"b"};
  for (std::size_t i = 0; i < rising.size(); ++i)
    changes.members.push_back(
        {std::to_string(99 - i), {{FieldChange::Kind::kSet, "v", rising[i]}}});
  write(changes);
  std::vector<FieldValue> found;
  for (const RankedMember& member : must(counters().page({"b", {"v"}, 0, 100})).members)
    found.push_back(member.fields.at("v"));
  EXPECT_TRUE(found == rising);
}

TEST_P(Boards, SetComesBeforeAddAndNullRemoves) {
  change("b", R"({"member":"a","add":{"n":2,"new":-4},"set":{"n":10,"t":"x"}},
                 {"member":"a","add":{"n":1}})");
  EXPECT_EQ(page("b", {"n"}), Lines{"1 a n=13 new=-4 t='x'"});
  change(
      "b",
      R"({"member":"a","set":{"t":null,"n":"text"},"add":{"new":4}}, {"member":"z","set":{"t":1}})");
  EXPECT_EQ(page("b", {"t"}), (Lines{"1 z t=1", "2 a n='text' new=0"}));
}

TEST_P(Boards, AddsAreExactToTheEndsOfTheRange) {
  change("b", R"({"member":"a","set":{"up":9007199254740990,"down":-9007199254740990}})");
  EXPECT_EQ(change("b", R"({"member":"a","add":{"up":1,"down":-1}})"), "applied");
  EXPECT_EQ(change("b", R"({"member":"a","add":{"up":1}})"), "invalid_parameter members[0].add.up");
  EXPECT_EQ(change("b", R"({"member":"a","add":{"up":-1,"down":-1}})"),
            "invalid_parameter members[0].add.down");
  EXPECT_EQ(page("b", {}), Lines{"1 a down=-9007199254740991 up=9007199254740991"});
}

TEST_P(Boards, ARefusedRequestChangesNothingAndKeepsItsRefFree) {
  change("b", R"({"member":"a","set":{"t":"x"}})");
  EXPECT_EQ(change("b", R"({"member":"z","set":{"n":1}}, {"member":"a","add":{"t":1}})", "r"),
            "invalid_parameter members[1].add.t");
  ChangeMembers wide{"b", {{"z"}, {"a"}}, "r"};
  for (std::size_t i = 0; i < kMaxFields; ++i)
    wide.members[1].fields.push_back({FieldChange::Kind::kAdd, std::to_string(i), 1});
  EXPECT_EQ(write(wide), "too_large members[1]");
  wide.members[1].fields.resize(8);
  for (FieldChange& field : wide.members[1].fields)
    field = {FieldChange::Kind::kSet, field.field, std::string(kMaxTextBytes, 'x')};
  EXPECT_EQ(write(wide), "too_large members[1]");
  EXPECT_EQ(page("b", {}), Lines{"1 a t='x'"});
  wide.members[1].fields.pop_back();
  EXPECT_EQ(write(wide), "applied");
  EXPECT_EQ(write(wide), "repeated");
}

TEST_P(Boards, ASmallRequestCannotTouchTooMuch) {
  MemberChange large{"a"};
  for (const char* field : {"t", "u", "v", "w", "x", "y", "z"})
    large.fields.push_back({FieldChange::Kind::kSet, field, std::string(kMaxTextBytes, 'x')});
  write(ChangeMembers{"b", {large}});
  const MemberChange small{"a", {{FieldChange::Kind::kAdd, "n", 1}}};
  EXPECT_EQ(write(ChangeMembers{"b", std::vector(1'200, small)}), "too_large members");
  EXPECT_EQ(write(ChangeMembers{"b", std::vector(1'100, small)}), "applied");
  EXPECT_EQ(must(counters().member("b", "a", {})).fields.at("n"), FieldValue(1'100));
}

TEST_P(Boards, ABoardLastsAsLongAsItHasMembers) {
  for (const char* board : {"{b}", "b", "b:*"}) change(board, kPlayers);
  change("empty", "");
  EXPECT_EQ(write(EraseBoard{"b:*"}), "applied");
  for (const char* member : {"al", "ann", "bob", "cy", "dee", "nobody"})
    write(EraseMember{"b", member});
  EXPECT_EQ(page("b", {"n"}), Lines{"1 eve"});
  write(EraseMember{"b", "eve"});
  EXPECT_EQ(names(Collection::kBoards), Lines{"{b}"});
  change("b:*", R"({"member":"bob","add":{"n":1}})");
  must(counters().clean());
  EXPECT_EQ(page("b:*", {"n"}), Lines{"1 bob n=1"});
  EXPECT_EQ(page("{b}", {"n"}).size(), 6);
}

TEST_P(Boards, ASnapshotIsANewBoardThatStaysAsItWas) {
  change("b", kPlayers);
  EXPECT_EQ(must(counters().snapshot("b", {"best", {"n", kDescending}, 2})), 2);
  EXPECT_EQ(must(counters().snapshot("b", {"all"})), 6);
  change("b", R"({"member":"ann","add":{"n":-99}})");
  EXPECT_EQ(fault_of(counters().snapshot("b", {"best"})), "ref_conflict name");
  EXPECT_EQ(fault_of(counters().snapshot("b", {"b"})), "ref_conflict name");
  EXPECT_EQ(code_of(counters().snapshot("missing", {"copy"})), "not_found");
  write(EraseBoard{"b"});
  EXPECT_EQ(page("best", {"n", kDescending}), (Lines{"1 ann n=100", "2 bob n=20"}));
  write(EraseBoard{"best"});
  EXPECT_EQ(names(Collection::kBoards), Lines{"all"});
}

TEST_P(Boards, LargeOnesPageAmongTiesAndAmongThoseWithoutTheField) {
  const auto value = [](int i) { return i % 2500 == 7 ? std::nullopt : std::optional(i % 2); };
  write(many(0, 10'000, value));
  write(many(10'000, 1, value));
  EXPECT_EQ(page("b", {"n", kDescending}, 4995, 2), (Lines{"1 m09999 n=1", "4997 m00000 n=0"}));
  EXPECT_EQ(page("b", {"n"}, 9996),
            (Lines{"5002 m09999 n=1", "9998 m00007", "9998 m02507", "9998 m05007", "9998 m07507"}));
  EXPECT_EQ(fault_of(counters().snapshot("b", {"copy"})), "too_large limit");
  EXPECT_EQ(must(counters().snapshot("b", {"copy", {}, 10'000})), 10'000);
}

}  // namespace
}  // namespace orderbase::counters
