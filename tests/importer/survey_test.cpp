// Wherever a file is cut into tasks, it makes the same orders.

#include <random>

#include <fmt/format.h>

#include "importer/import_fixture.h"
#include "importer/plan/task_reader.h"
#include "importer/unnumbered.h"

namespace orderbase::importer {
namespace {

using ConcurrentSurvey = ImportTest;

// Has multiline cells that look like rows, merged cells, rows without a number, scattered orders
// and faults.
std::string awkward_file(unsigned seed) {
  std::mt19937 random(seed);
  const std::string end = std::array{"\n", "\r\n", "\r"}.at(seed % 3);
  std::string text = "Report" + end + "ref,buyer,item,qty,price" + end;
  for (int row = 0; row < 300; ++row) {
    const auto ref = random() % 10 == 0 ? random() % 100 : row / 3;
    const std::array kinds{fmt::format("{},ann,茶,1,2", ref),
                           fmt::format("{},ann,b,2,3", ref),
                           std::string(",,c,1,1"),
                           std::string(",bob,d,1,1"),
                           fmt::format("{0},ann,\"a{1}9,x,y,1,1{1}9,x\",1,1", ref, end),
                           fmt::format("{},ann,e,1", ref),
                           std::string("Total,,,,9"),
                           std::string()};
    text += kinds.at(random() % (seed % 2 == 0 ? 4 : kinds.size())) + end;
  }
  return text;
}

Lines row_sets_in(const Plan& plan) {
  Lines lines;
  for (const Task& task : plan.tasks) {
    TaskReader reader = must(TaskReader::open(plan, task, {}));
    while (const std::optional<RowSet> row_set = must(reader.next())) {
      std::string line = fmt::format("{} {}:", row_set->ref, row_set->reason);
      for (const Row& row : row_set->rows) line += fmt::format(" {}={}", row.line(), row.text);
      lines.push_back(line);
    }
  }
  return lines;
}

TEST_F(ConcurrentSurvey, ChunksOfAnySizeGiveTheSameRowSets) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    survey = {};
    const Plan whole = must(plan(awkward_file(seed)));
    const Lines expected = row_sets_in(whole);
    for (const std::uint64_t bytes : {61U, 700U, 1'500U}) {
      survey = {.chunk_bytes = bytes, .threads = 3};
      const Plan cut = must(plan(awkward_file(seed)));
      ASSERT_GT(cut.files.at(0).survey.chunks.size(), 1U);
      EXPECT_EQ(row_sets_in(cut), expected) << "seed " << seed << ", chunks of " << bytes;
      EXPECT_EQ(cut.files.at(0).survey.non_data_rows.count,
                whole.files.at(0).survey.non_data_rows.count);
    }
  }
}

TEST_F(ConcurrentSurvey, AFaultInALaterChunkHasItsTrueLine) {
  survey.chunk_bytes = 100;
  std::string text = "ref,amount\n";
  for (int ref = 0; ref < 200; ++ref) text += fmt::format("{},1\n", ref);
  EXPECT_THAT(refusal(text + "x,\"1\n"), testing::HasSubstr("line 202: a quote"));
}

using UnnumberedFiles = ImportTest;

TEST_F(UnnumberedFiles, AChangedOneIsKnownByItsPathOrItsRows) {
  const auto rows = [](int from, int to) {
    std::string text = "buyer,amount\n";
    for (int row = from; row < to; ++row) text += fmt::format("ann,{}\n", row);
    return text;
  };
  const auto check = [&](const std::string& name, const std::string& text) {
    return code_of(check_unnumbered_files(must(plan_files({write(name, text)})), *store));
  };
  std::string quoted;
  for (int row = 0; row < 500; ++row) quoted += fmt::format("{};\"ann\"\n", row);
  must(remember_unnumbered_files(must(plan(rows(0, 500))), *store));
  EXPECT_EQ(check("copy.csv", rows(0, 500)), "ok");
  EXPECT_EQ(check("other.csv", rows(500, 900)), "ok");
  EXPECT_EQ(check("longer.csv", rows(0, 700)), "ref_conflict");
  EXPECT_EQ(check("in.csv", rows(500, 900)), "ref_conflict");
  EXPECT_EQ(check("in.csv", "ref,amount\n1,2\n"), "ok");
  EXPECT_EQ(check("quoted.csv", "amount;buyer\n" + quoted), "ref_conflict");

  const Plan both =
      must(plan_files({write("a.csv", rows(900, 903)), write("b.csv", rows(900, 904))}));
  EXPECT_EQ(code_of(check_unnumbered_files(both, *store)), "ref_conflict");
}

}  // namespace
}  // namespace orderbase::importer
