#include "importer/import_fixture.h"

namespace orderbase::importer {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

using Updates = ImportTest;

TEST_F(Updates, MirrorWhatIsNewerAndKeepWhatTheFileLacks) {
  load("ref,date,sku,amount,status,note\n1,2025-01-01,a,5,paid,hi\n2,2025-01-01,a,6,paid,\n");
  const std::string newer =
      "ref,date,amount,status\n1,2025-01-01,5,shipped\n2,2025-01-01,6,paid\n3,2025-01-02,7,paid\n";
  EXPECT_THAT(load(newer).first_reasons, ElementsAre(HasSubstr("--update"), HasSubstr("--update")));
  user_options.update = true;
  const ImportResult result = load(newer);
  EXPECT_EQ(result.updated, 1U);
  EXPECT_EQ(result.exists, 2U);
  EXPECT_EQ(orders().at(0).status(), "shipped");
  EXPECT_EQ(orders().at(0).detail, R"({"note":"hi"})");
  EXPECT_THAT(stored(), ElementsAre("1 guest 5 1", "2 guest 6 1", "3 guest 7 0"));
  EXPECT_THAT(refusal("amount\n5\n"), HasSubstr("--update needs"));
}

TEST_F(Updates, ApplyEachRowThatHasItsOwnTimeAndTheNewestWins) {
  user_options.update = true;
  load(
      "ref,date,updated at,amount,status\n1,2025-01-01,2025-01-03,5,shipped\n"
      "2,2025-01-01,2025-01-01,6,pending\n1,2025-01-01,2025-01-02,5,paid\n");
  EXPECT_EQ(load("ref,amount\n3,7\n").created, 1U);
  EXPECT_THAT(stored(), UnorderedElementsAre("1 guest 5 0", "2 guest 6 0", "3 guest 7 0"));
  EXPECT_EQ(orders().at(0).status(), "shipped");
}

TEST_F(Updates, AFileWithoutStatusesCompletesOnlyItsNewOrders) {
  load("ref,date,amount,status\n1,2025-01-01,5,pending\n");
  user_options.update = true;
  const ImportResult result = load("ref,date,amount\n1,2025-01-01,6\n2,2025-01-02,7\n");
  EXPECT_EQ(result.updated, 1U);
  EXPECT_EQ(result.created, 1U);
  EXPECT_THAT(stored(), ElementsAre("1 guest 6 0", "2 guest 7 0"));
  EXPECT_EQ(orders().at(0).status(), "pending");
  EXPECT_EQ(orders().at(1).status(), "completed");
}

TEST_F(Updates, OfSeveralFilesTheLastWins) {
  user_options.update = true;
  const std::string start = "ref,date,amount,refunded\n1,2025-01-01,50,";
  EXPECT_EQ(
      load(must(plan_files({write("1.csv", start + "0"), write("2.csv", start + "10")}))).updated,
      1U);
  EXPECT_EQ(orders().at(0).settled().to_string(), "40");
}

TEST_F(Updates, FixedRejectsAreAsOldAsTheirSource) {
  user_options.update = true;
  load("ref,date,amount,status\n1,2025-01-01,five,pending\n");
  std::string rejects = read("rejects.csv");
  load("ref,date,amount,status\n1,2025-01-01,6,pending\n");
  EXPECT_EQ(load(rejects.replace(rejects.rfind("five"), 4, "5")).exists, 1U);
  EXPECT_THAT(stored(), ElementsAre("1 guest 6 0"));
}

}  // namespace
}  // namespace orderbase::importer
