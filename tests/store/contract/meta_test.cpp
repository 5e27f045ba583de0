#include <array>

#include "store/contract/contract.h"

namespace orderbase {
namespace {

CONTRACT_SUITE(MetaRecords);

Lines entries_of(const Result<MetaPage>& page) {
  Lines lines;
  for (const MetaEntry& entry : must(page).entries) lines.push_back(entry.key + "=" + entry.value);
  return lines;
}

TEST_P(MetaRecords, AreListedByPrefixInPagesAndOutliveARestart) {
  must(store().change_meta(
      std::to_array<MetaChange>({{"a/2", "two"}, {"a/1", "one"}, {"a0", ""}, {"b", "x"}})));
  const std::uint64_t incarnation = must(store().read_meta({})).incarnation;
  reopen();
  EXPECT_NE(must(store().read_meta({})).incarnation, incarnation);
  EXPECT_EQ(entries_of(store().read_meta({"a/"})), (Lines{"a/1=one", "a/2=two"}));
  EXPECT_EQ(entries_of(store().read_meta({.after = "a/1", .limit = 2})), (Lines{"a/2=two", "a0="}));
  EXPECT_EQ(entries_of(store().read_meta({.prefix = "a/", .after = "a/2"})), Lines{});
}

TEST_P(MetaRecords, ChangeTogetherAndOnlyFromTheVersionThatWasRead) {
  must(store().change_meta(std::to_array<MetaChange>({{"job", "1"}})));
  const std::uint64_t version = must(store().read_meta({"job"})).entries.at(0).version;
  EXPECT_EQ(code_of(store().change_meta(std::to_array<MetaChange>({{"new", "x"}, {"job", "2"}}))),
            "version_conflict");
  EXPECT_EQ(entries_of(store().read_meta({})), Lines{"job=1"});

  const auto swap = std::to_array<MetaChange>({{"new", "x"}, {"job", std::nullopt, version}});
  must(store().change_meta(swap));
  EXPECT_EQ(code_of(store().change_meta(std::span(swap).last(1))), "version_conflict");
  EXPECT_EQ(entries_of(store().read_meta({})), Lines{"new=x"});
}

}  // namespace
}  // namespace orderbase
